"""The `vcray` command, run as a user runs it."""

import io
import json
import os
import subprocess
import sys
import time
import uuid
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout, suppress
from unittest import mock

import psutil

VCRAY = (sys.executable, "-m", "vcray")


def run(*arguments, status=0, command=VCRAY, env=None, **options):
    """Run in a new process, and check the exit status and that no traceback was shown."""
    done = subprocess.run(
        [*command, *map(str, arguments)],
        capture_output=True,
        text=True,
        env={**os.environ, **(env or {})},
        **options,
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def call(*arguments, status=0, cwd="."):
    """As `run`, but in this process, which has its imports already and may hold the shared Ray."""
    from vcray.cli import main

    words, code = ["vcray", *map(str, arguments)], 0
    with (
        chdir(cwd),
        mock.patch.dict(os.environ),
        mock.patch.object(sys, "argv", words),
        redirect_stdout(io.StringIO()) as output,
        redirect_stderr(io.StringIO()) as errors,
    ):
        try:
            main()
        except SystemExit as ending:
            code = ending.code or 0
    assert code == status, errors.getvalue()
    return subprocess.CompletedProcess(words, code, output.getvalue(), errors.getvalue())


def json_rows(*arguments, **options):
    """By `call`, unless an option such as `env` or `command` needs a new process."""
    how = call if options.keys() <= {"status", "cwd"} else run
    return [json.loads(line) for line in how(*arguments, "--json", **options).stdout.splitlines()]


class Running(subprocess.Popen):
    """A command in a process group of its own, as a shell starts it."""

    def __init__(self, arguments, env):
        self.mark = uuid.uuid4().hex
        super().__init__(
            list(map(str, arguments)),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env={**os.environ, **env, "VCRAY_TEST_MARK": self.mark, "SPT_NOENV": "1"},
            start_new_session=True,
        )

    def family(self):
        """Every living process that the command started, orphans too."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("VCRAY_TEST_MARK") == self.mark:
                    found.append(process)
        return found

    def kill_family(self):
        while family := self.family():
            for process in family:
                with suppress(psutil.Error):
                    process.kill()
        self.wait()


@contextmanager
def started(*arguments, command=VCRAY, env=None):
    running = Running([*command, *arguments], env or {})
    try:
        yield running
    finally:
        running.kill_family()


def wait_for(condition, seconds=120, pause=0.1):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the wait was in vain"
        time.sleep(pause)
    return result
