"""The constitution: articles in words, which bind only as far as citizens honour them."""

from collections.abc import Iterable
from typing import Any

from longtown.governance.effects import Plan, effect, required
from longtown.governance.records import Article, Motion
from longtown.governance.rules import governance_of
from longtown.world.text import clean_text, one_line
from longtown.world.turn import Refusal
from longtown.world.world import World

MAX_ARTICLE_CHARACTERS = 400


def found_constitution(world: World[Any, Any], articles: Iterable[str]) -> None:
    for text in articles:
        world.state.add(Article(str(world.next_number("article")), clean_text(text)))


def articles_of(world: World[Any, Any]) -> list[Article]:
    return sorted(world.state.all(Article).values(), key=lambda article: int(article.id))


@effect()
def add_article(world: World[Any, Any], motion: Motion) -> Plan:
    """text"""
    text = _wording(world, motion)
    _require_room(world)

    def enact() -> list[Motion]:
        article = world.state.add(Article(str(world.next_number("article")), text))
        _note(world, article, "added")
        return [Motion("repeal_article", article.id)]

    return Plan(f'add the article "{text.rstrip(".")}"', enact)


@effect()
def amend_article(world: World[Any, Any], motion: Motion) -> Plan:
    """target=article number, text"""
    article, text = _article(world, motion), _wording(world, motion)

    def enact() -> list[Motion]:
        before, article.text = article.text, text
        _note(world, article, "amended")
        return [Motion("amend_article", article.id, text=before)]

    return Plan(f'make article {article.id} read "{text.rstrip(".")}"', enact, article.id)


@effect()
def repeal_article(world: World[Any, Any], motion: Motion) -> Plan:
    """target=article number"""
    article = _article(world, motion)

    def enact() -> list[Motion]:
        world.state.remove(article)
        _note(world, article, "repealed")
        return [Motion("restore_article", article.id, text=article.text)]

    return Plan(
        f'repeal article {article.id}, "{one_line(article.text, 80).rstrip(".")}"',
        enact,
        article.id,
    )


@effect(proposable=False)
def restore_article(world: World[Any, Any], motion: Motion) -> Plan:
    """target=its old number, text"""
    _require_room(world)

    def enact() -> list[Motion]:
        _note(world, world.state.add(Article(motion.target, motion.text)), "added")
        return []

    return Plan(f"restore article {motion.target}", enact)


def _article(world: World[Any, Any], motion: Motion) -> Article:
    number = required(motion.target, "target").casefold().removeprefix("article").strip(" #")
    if article := world.state.get(Article, number):
        return article
    numbers = ", ".join(article.id for article in articles_of(world)) or "none"
    raise Refusal(f"There is no article '{one_line(number, 40)}'. The articles are: {numbers}.")


def _wording(world: World[Any, Any], motion: Motion) -> str:
    text = one_line(required(motion.text, "text"), MAX_ARTICLE_CHARACTERS)
    for article in world.state.all(Article).values():
        if article.text == text:
            raise Refusal(f"Article {article.id} already says that.")
    return text


def _require_room(world: World[Any, Any]) -> None:
    limit = governance_of(world).max_articles
    if len(world.state.all(Article)) >= limit:
        raise Refusal(f"The constitution is full at {limit} articles. Repeal or amend one.")


def _note(world: World[Any, Any], article: Article, change: str) -> None:
    text = f"Article {article.id} was {change}: {article.text}"
    world.emit("article", text, importance=6, change=change, article=article.id)
