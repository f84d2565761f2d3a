"""The SQL views. They hold no data, so they are made anew after the migrations, and not by them."""

from sqlalchemy import Connection

_SAME_EVENT = "e.run = p.run AND e.tick = p.tick AND e.id = p.event + o.value"


def replace_views(connection: Connection) -> None:
    is_sqlite = connection.dialect.name == "sqlite"
    for name, query in _views(is_sqlite).items():
        if is_sqlite:
            connection.exec_driver_sql(f"DROP VIEW IF EXISTS {name}")
        # PostgreSQL would not drop a view on which a user has built their own.
        create = "CREATE" if is_sqlite else "CREATE OR REPLACE"
        connection.exec_driver_sql(f"{create} VIEW {name} AS {query}")


def _views(is_sqlite: bool) -> dict[str, str]:
    """Each is written so that an event or action is found by key. With a plain join, PostgreSQL
    may read all of a run's once per memory.
    """
    if is_sqlite:
        field = "CAST(json_extract(data, '$.{}') AS TEXT)".format
        index, cited = "o.key", f"json_each(p.offsets) o CROSS JOIN events e ON {_SAME_EVENT}"
    else:
        field = "CAST(data AS json) ->> '{}'".format
        index = "o.number - 1"
        cited = (
            "unnest(CAST(translate(p.offsets, '[]', '{}') AS bigint[])) "
            "WITH ORDINALITY o (value, number) "
            f"CROSS JOIN LATERAL (SELECT * FROM events e WHERE {_SAME_EVENT} LIMIT 1) e"
        )
    return {
        "votes": f"""
            SELECT run, tick, day, id AS event, actor AS agent,
                {field("proposal")} AS proposal, {field("choice")} AS choice
            FROM events WHERE kind = 'vote'""",
        # `row_id` is the key of the stored row that a memory comes from.
        "memories_by_row": f"""
            SELECT m.run, m.agent, m.id, m.tick, m.kind,
                coalesce(
                    m.text,
                    (SELECT text FROM events WHERE (run, tick, id) = (m.run, m.tick, m.event)),
                    (SELECT result FROM actions WHERE (run, tick, id) = (m.run, m.tick, m.action))
                ) AS text,
                m.importance, m.topic, m.about, m.target, m.event, m.sources, m.id AS row_id
            FROM memory_rows m
            UNION ALL
            SELECT p.run, p.agent, CAST(p.id + {index} AS BIGINT), p.tick, CAST('episode' AS TEXT),
                coalesce(
                    (SELECT text FROM excerpts WHERE (run, tick, event) = (e.run, e.tick, e.id)),
                    e.text
                ),
                e.importance, e.kind, e.actor, e.target, e.id, CAST(NULL AS TEXT), p.id
            FROM perceptions p CROSS JOIN {cited}""",
        "memories": """
            SELECT run, agent, id, tick, kind, text, importance, topic, about, target, event,
                sources
            FROM memories_by_row""",
    }
