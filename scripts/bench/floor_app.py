"""The start-up floor: the least that a Textual and pygit2 program can do to show the newest commit."""

import pygit2
from textual.app import App
from textual.widgets import Static


class Floor(App):
    def compose(self):
        yield Static(pygit2.Repository(".").head.peel(pygit2.Commit).message, markup=False)


if __name__ == "__main__":
    Floor().run()
