import subprocess

import pytest
from support.programs import program
from support.tables import study, table

import lacre

pytestmark = pytest.mark.services


@pytest.mark.parametrize("language", ["en", "pt"])
def test_the_exported_tables_and_figures_compile(home, tmp_path, language):
    rows = table(600, "multiclass").replace(
        {"low": "[50%_a&b]", "mid": "*\\x{ç}^~$#", "red": "Łódź 東"}
    )
    plan = study(
        models=[{"name": "a_b & 5%", "learner": "logistic"}], slices=["c_%&"], language=language
    )
    lacre.run(plan, rows.rename(columns={"colour": "c_%&"}))
    written = lacre.export(plan, tmp_path)
    parts = [rf"\input{{{path.name}}}\par" for path in written if path.suffix == ".tex"]
    parts += [rf"\includegraphics{{{path.name}}}\par" for path in written if path.suffix == ".pdf"]
    assert len(parts) >= 12
    text = "\n".join(
        [r"\documentclass{article}\usepackage{graphicx}\begin{document}", *parts, r"\end{document}"]
    )
    (tmp_path / "paper.tex").write_text(text)
    done = subprocess.run(
        [program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "paper"],
        capture_output=True,
    )
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-1500:]
