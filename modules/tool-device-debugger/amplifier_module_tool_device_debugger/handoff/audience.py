"""The person who reads an agent's answer."""

from collections.abc import Callable

from ..core.text import clean, one_line


class AnswerPrinter:
    """Keeps our notes on lines of their own, between the pieces of a streamed answer."""

    def __init__(
        self,
        write_answer: Callable[[str], None],
        write_note: Callable[[str], None],
        confirm: Callable[[str], bool],
    ) -> None:
        self._write_answer = write_answer
        self._write_note = write_note
        self._confirm = confirm
        self._is_line_open = False

    def say(self, text: str) -> None:
        if text:
            self._write_answer(clean(text))
            self._is_line_open = not text.endswith("\n")

    def note(self, text: str) -> None:
        self.end_line()
        self._write_note(f"[{one_line(text, 300)}]\n")

    def allows(self, question: str) -> bool:
        self.end_line()
        return self._confirm(one_line(question, 1000))

    def end_line(self) -> None:
        if self._is_line_open:
            self.say("\n")
