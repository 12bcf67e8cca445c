"""A console that stays open while a test edits its files."""

import subprocess

from harness import PATIENCE, VOLLEY, write

DONE = "-- done --"


class Editing:
    """`with Editing(folder, files, *options) as live:`; `files` may be just main.lua's text."""

    def __init__(self, folder, files, *options):
        self.folder = write(folder, {"main.lua": files} if isinstance(files, str) else files)
        self.log = folder / "stderr.txt"
        self.log_read = 0
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [str(word) for word in ("timeout", PATIENCE, VOLLEY, "console", folder, *options)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        self.process.communicate()
        assert kind or self.process.returncode == 0, self.log.read_text()

    def __call__(self, *lines):
        """Obey the lines, and return what they print, with spaces for tabs and newlines."""
        self.process.stdin.write("\n".join([*lines, f'"{DONE}"\n']))
        self.process.stdin.flush()
        printed = []
        while (line := self.process.stdout.readline()) != DONE + "\n":
            assert line, f"the console ended\n{self.log.read_text()}"
            printed += line.split()
        return " ".join(printed)

    def said(self):
        """What has gone to standard error since the last time."""
        self()
        text = self.log.read_text()
        text, self.log_read = text[self.log_read :], len(text)
        return text

    def edit(self, old, new, path="main.lua"):
        """Replace text in a file, reload, and return what that said on standard error."""
        self.said()
        text = (self.folder / path).read_text()
        assert old in text
        write(self.folder, {path: text.replace(old, new)})
        self(":reload")
        return self.said()
