"""The manual's commands and Python examples run, and its links lead somewhere."""

import json
import os
import re
import shlex
import subprocess
import sys
from itertools import pairwise, takewhile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "examples" / "README.md", *sorted(ROOT.glob("docs/*.md"))]
ENGINES = ROOT / "docs" / "engines.md"
FLAG = r"(?<![\w-])--?[a-z][\w-]*"
FENCED = r"^```(\w*)\n(.*?)^```"

# Commands that match these are checked, but not run.
NOT_RUN = {
    r"^(pip|make|git) ": "sets up what the tests already have",
    r"^coopmc reproduce (?!.*--only)": "takes 5 to 21 minutes; test_reproduce.py runs it",
    r" --mutants \d{3}": "simulates hundreds of mutants, for minutes",
    r"^coopmc explore ": "synthesizes dozens of cores; test_explore.py runs small searches",
    r"^coopmc synth .*(-|_)engine.* --target": "places and routes a full-size engine, for minutes",
}
# As written, each that matches would take about a minute. Other tests cover the full sizes.
CHEAPER = {
    r"--labels \d+,[\d,]+": "--labels 2,3",
    r"--labels \d\d+": "--labels 8",
    r"^(coopmc verify(?!.* --(sim|formal|coverage))[^#|&>]*)": r"\1 --sim icarus ",
    r"--elements \d+(?=.* --sweeps)": r"\g<0> --clock-mhz 80",  # in place of a synthesis
}
OUTPUT_FLAGS = ("-o", "--output", "--plot", "--checkpoint")
SATISFIABLE = 10


def named(page):
    return page.relative_to(ROOT).as_posix()


def steps(page):
    """In order, all of its `sh` blocks, and the `coopmc` lines of its other code."""
    text = page.read_text().replace("\\\n", "")
    for language, fenced, indented in re.findall(FENCED + r"|^ {4,}([^\n]*)", text, re.M | re.S):
        if language == "sh":
            yield from (step[0] for step in re.finditer(r".*<<'(\w+)'\n(?s:.*?)\n\1\b|.+", fenced))
        else:
            yield from re.findall(r"^(?:\$ )?(coopmc .*)", fenced or indented, re.M)


def words(line):
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    return list(lexer)


def arguments(line):
    """Of a `coopmc` command, up to any pipe or redirection."""
    return list(takewhile(lambda word: word[:1] not in "|&;<>", words(line)[1:]))


def cheaper(step):
    for pattern, replacement in CHEAPER.items():
        step = re.sub(pattern, replacement, step)
    return step


def prose(page):
    return re.sub(FENCED, "", page.read_text(), flags=re.M | re.S)


def asking_for_help(mention):
    subject = takewhile(re.compile(r"[a-z][\w-]*").fullmatch, mention.split()[1:3])
    return [*subject, "--help"]


COMMANDS = {page: [step for step in steps(page) if step.startswith("coopmc ")] for page in PAGES}
WRONG = [
    "coopmc generate --labels 1 -o out",
    "coopmc verify out/pick.json --sim spice",
    "coopmc synth --labels 4 --sampler gumbel --table-size 32",
    "coopmc run stereo left.png right.png --sweeps 0",
    "coopmc faults sat formula.cnf --rates 2",
    "coopmc explore --labels 4 --max-eror 0.1",
    "coopmc reproduce --only nothing -o out",
]


def dry_run(argument_lists, folder):
    """Each one's status and output."""
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("dry_run.py")],
        cwd=folder,
        input=json.dumps(argument_lists),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return json.loads(done.stdout)


def test_every_commands_options_are_valid(tmp_path):
    lines = [line for page in PAGES for line in COMMANDS[page]] + WRONG
    refused = {}
    results = dry_run([*map(arguments, lines)], tmp_path)
    for line, (status, message) in zip(lines, results, strict=True):
        # The folder is empty, and options are checked before an input is read.
        if status and not message.startswith(tuple(f"coopmc: {w}: " for w in arguments(line))):
            refused[line] = message
    assert len(lines) > 60
    assert [*refused] == WRONG, refused


def test_commands_in_the_prose_have_the_flags_that_it_says(tmp_path):
    """These are fragments, with placeholders, so they cannot be run."""
    mentions = {each for page in PAGES for each in re.findall(r"`(coopmc\s[^`]*)`", prose(page))}
    helps = dry_run([*map(asking_for_help, mentions)], tmp_path)
    for mention, (status, help_text) in zip(mentions, helps, strict=True):
        assert status == 0, mention
        assert set(re.findall(FLAG, mention)) <= set(re.findall(FLAG, help_text)), mention


@pytest.mark.parametrize(
    "example",
    [
        pytest.param(code, id=named(page))
        for page in PAGES
        for language, code in re.findall(FENCED, page.read_text(), re.M | re.S)
        if language == "python"
    ],
)
def test_a_python_example_runs(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(example, {})


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"\]\(.*?\)|[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=named)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


@pytest.fixture
def follow(cli, data, tmp_path, monkeypatch):
    """Take steps in an empty folder, as a reader with the files would, and give their output."""
    from doc_inputs import MAKERS

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    def supply(name):
        if name in MAKERS:
            MAKERS[name](Path(name))
        elif re.search(r"\.[a-z]\w*$", name) and (public := next(data("").rglob(name), None)):
            Path(name).symlink_to(public)

    def take(step):
        if step.startswith("coopmc "):
            for flag, word in pairwise(arguments(step)):
                if flag not in OUTPUT_FLAGS and not Path(word).exists():
                    supply(word)
            if arguments(step) == words(step)[1:]:
                return cli(*arguments(step))  # in this process, which saves a second each time
        done = subprocess.run(step, shell=True, capture_output=True, text=True)
        return done.returncode, done.stdout, done.stderr

    def take_all(steps):
        printed = ""
        for step in steps:
            if not any(re.search(pattern, step) for pattern in NOT_RUN):
                status, output, errors = take(cheaper(step))
                expected = SATISFIABLE if step.startswith("coopmc run sat ") else 0
                assert status == expected, f"{step}\n{output}{errors}"
                printed += output
        return printed

    return take_all


@pytest.mark.signoff
@pytest.mark.parametrize("page", [p for p in PAGES if COMMANDS[p] and p != ENGINES], ids=named)
def test_a_pages_commands_run_in_order(page, follow):
    follow(steps(page))


@pytest.mark.signoff
def test_the_way_from_a_bif_file_to_an_fpga_report(follow):
    Path("host.c").write_text(re.search(r"```c\n(.*?)```", ENGINES.read_text(), re.S)[1])
    printed = follow([*steps(ENGINES), "cc -Wall -Werror -Iout -c host.c"])
    assert float(re.search(r"rain +yes (\S+)", printed)[1]) == pytest.approx(0.3577, abs=0.01)
    assert re.search(r"cycles, which is \S+ s at \S+ MHz on ecp5", printed)
    assert "LUTs" in printed
