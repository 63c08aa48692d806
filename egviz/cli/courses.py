"""Commands for a lecturer: print a course, and mark homework."""

from os.path import lexists
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from egviz.cli.terminal import say, say_file
from egviz.errors import EgvizError, counted

NEEDS_A_LOOK = 1
Output = Annotated[Path | None, Option("--output", "-o", help="The file to write. By default, print.")]
Force = Annotated[bool, Option("--force", help="Replace the file if it exists.")]


def handout(
    file: Annotated[Path, Argument(help="A course or an assignment.")],
    output: Output = None,
    solutions: Annotated[bool, Option("--solutions", help="Include the solutions.")] = False,
    student: Annotated[str | None, Option(help="Of an assignment, print this student's questions.")] = None,
    force: Force = False,
) -> None:
    """Write a course or an assignment as one HTML file to print."""
    from egviz.teaching.course.handout import handout as printed
    from egviz.teaching.course.homework import Paper, student_name
    from egviz.teaching.course.parsing import read_course

    _require_free(output, force, file)
    course = read_course(file)
    if student is not None and not course.homework:
        raise EgvizError("--student applies to an assignment. A course is the same for everyone.")
    _write(printed(Paper(course, "" if student is None else student_name(student)), solutions), output)


def mark(
    assignment: Annotated[Path, Argument(help="The assignment that was set.")],
    files: Annotated[list[Path], Argument(help="The files that were handed in, or folders of them.")],
    output: Output = None,
    force: Force = False,
) -> None:
    """Mark homework, and write a CSV for a gradebook."""
    from egviz.teaching.course.marking import mark_files
    from egviz.teaching.course.parsing import read_course

    _require_free(output, force, assignment, *files)
    book = mark_files(read_course(assignment), files)
    if not book.rows and not book.refused:
        raise EgvizError("There are no files to mark.")
    _write(book.csv(), output)
    marked = counted(sum(row.total is not None for row in book.rows), "student")
    rest = f" {counted(len(book.problems), 'problem')} to look at, above." * bool(book.problems)
    say(*book.problems, f"Marked {marked}, out of {book.course.points:g}.{rest}", aside=True)
    if book.problems:
        raise Exit(NEEDS_A_LOOK)


def _require_free(output: Path | None, force: bool, *inputs: Path) -> None:
    if output is None or not lexists(output := output.expanduser()):
        return
    if output.exists() and any(path.exists() and path.samefile(output) for path in inputs):
        raise EgvizError(f"{output} is one of the files to read. Write to another.")
    if not force:
        raise EgvizError(f"{output} exists already; --force replaces it.")


def _write(text: str, output: Path | None) -> None:
    from egviz.formats.files import write_bytes

    if output is None:
        say_file(text)
    else:
        write_bytes(output, text.encode())
