"""A measure is a module whose `measure(workload)` yields Results. List a new one here."""

from scripts.bench.measures import (
    commands,
    export,
    health,
    hostile,
    idle,
    index,
    keys,
    lineage,
    locks,
    memory,
    move,
    overview,
    restructure,
    review,
    startup,
)

MEASURES = {
    "startup": startup.measure,
    "overview": overview.measure,
    "commands": commands.measure,
    "health": health.measure,
    "keys": keys.measure,
    "memory": memory.measure,
    "idle": idle.measure,
    "index": index.measure,
    "lineage": lineage.measure,
    "move": move.measure,
    "locks": locks.measure,
    "restructure": restructure.measure,
    "review": review.measure,
    "export": export.measure,
    "hostile": hostile.measure,
}
