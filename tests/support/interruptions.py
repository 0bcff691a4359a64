"""Ctrl-C at a chosen moment."""


def interrupt(monkeypatch, owner, name, *, at):
    """Make call number `at` of a function raise KeyboardInterrupt. Returns a list of its calls."""
    calls, function = [], getattr(owner, name)

    def interrupted(*arguments):
        calls.append(1)
        if len(calls) == at:
            raise KeyboardInterrupt
        return function(*arguments)

    monkeypatch.setattr(owner, name, interrupted)
    return calls
