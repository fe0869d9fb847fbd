"""The commands whose exit status is a verdict, within this process."""

import io

from django.core.management import CommandError, call_command

from tests.support.events import jsonl


def run_gate(command, folder, *arguments):
    """A list of events stands for a file of them, in `folder`. Gives the exit status, and all that was printed."""
    arguments, output = list(arguments), io.StringIO()
    for at, argument in enumerate(arguments):
        if isinstance(argument, list):
            arguments[at] = folder / f"{at}.jsonl"
            arguments[at].write_bytes(jsonl(argument))
    try:
        call_command(command, *map(str, arguments), stdout=output, stderr=output)
    except SystemExit as stop:
        return stop.code, output.getvalue()
    except CommandError as error:
        return error.returncode, output.getvalue() + str(error)
    return 0, output.getvalue()
