"""Drives the app with keys, and reads the screen as a person would."""

import asyncio
import time
from contextlib import asynccontextmanager

from textual.events import Key
from textual.keys import _character_to_key, key_to_character

from memtui.agents.memories import open_memory
from memtui.state.config import load_config
from memtui.ui.app import MemtuiApp

PATIENCE_SECONDS = 30


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.strips)

    def row(self, text):
        """The first row of the screen that holds `text`."""
        assert text in self.text
        return next(strip.text for strip in self.strips if text in strip.text)

    @property
    def view(self):
        """The numbered screen in front, under any dialog."""
        return next(screen.view for screen in self.app.screen_stack if hasattr(screen, "views"))

    @property
    def notices(self):
        return [notice.message for notice in self.app._notifications]

    async def until(self, condition, what="the condition"):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline, f"gave up waiting for {what}:\n{self.text}\n{self.notices}"
            await asyncio.sleep(0.005)

    async def settle(self):
        """Wait until no job runs and no message is on its way."""
        calm = 0
        while calm < 2:
            calm = calm + 1 if self._is_idle() else 0
            await self.until(self._is_idle, "background work to end")
            await self.pilot.pause(0)

    def _is_idle(self):
        sessions = [screen.session for screen in self.app.screen_stack if hasattr(screen, "views")]
        return (
            self.app.jobs.idle
            and not self.app.keyboard.waiting
            and all(session.inventory or session.trouble for session in sessions)
            and all(worker.is_finished for worker in self.app.workers)
            and not any(node.message_queue_size for node in (self.app, *self.app.screen.walk_children(with_self=True)))
            and not (self.app.screen._callbacks or self.app.screen._layout_required or self.app._resize_event)
        )

    async def burst(self, *keys, settle=True):
        """All the keys at once. Unlike `pilot.press`, this does not sleep until the processor looks idle."""
        for key in keys:
            name = _character_to_key(key) if len(key) == 1 else key
            self.app.post_message(Key(name, key if len(key) == 1 else key_to_character(key)))
        if settle:
            await self.settle()

    async def press(self, *keys):
        for key in keys:
            await self.burst(key)

    async def type(self, text):
        await self.burst(*text)

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.text for text in texts), repr(texts))

    async def hears(self, text):
        await self.until(lambda: any(text in notice for notice in self.notices), f"the notice {text!r}")

    async def select(self, name):
        """Put the Memory screen's cursor on a file."""
        await self.burst("f", *name)
        await self.press("enter", "escape")


def make_app(path, view="memory"):
    return MemtuiApp(open_memory(path) if path else None, load_config(), view)


@asynccontextmanager
async def running(path, view="memory", size=(120, 36), settled=True):
    async with make_app(path, view).run_test(size=size, notifications=True) as pilot:
        driver = Driver(pilot)
        if settled:
            await driver.settle()
        yield driver
