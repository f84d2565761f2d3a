"""The town: places, needs, money, crime and law."""
