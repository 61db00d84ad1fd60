"""Compiling tables with a real LaTeX."""

import subprocess

from prerequisites import need_programs, need_tex_files


def typeset(tables, folder, engine="pdflatex"):
    """The text of the PDF."""
    need_programs(engine, "pdftotext")
    need_tex_files(
        "booktabs.sty", "graphicx.sty", *["lmroman10-regular.otf"] * (engine == "xelatex")
    )
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (folder / "paper.tex").write_text(
        "\n".join([preamble, "\\clearpage\n".join(tables), r"\end{document}"])
    )
    command = [
        engine,
        "-halt-on-error",
        "-no-shell-escape",
        "-interaction=nonstopmode",
        "paper.tex",
    ]
    finished = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert finished.returncode == 0, finished.stdout[-2000:]
    return subprocess.check_output(
        ["pdftotext", "-layout", "paper.pdf", "-"], cwd=folder, text=True
    )
