import pytest

from benchmarks.__main__ import OPENING, PAGE, SECTIONS, described, rewrite


@pytest.mark.parametrize("name", SECTIONS)
def test_the_page_states_each_scripts_own_method(name):
    page = PAGE.read_text(encoding="utf-8")
    assert page.startswith(OPENING)
    assert "\n\n".join(described(name)) in page


def test_rewriting_a_section_keeps_the_others_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr("benchmarks.__main__.machine", lambda: "a machine")
    page = tmp_path / "page.md"
    page.write_text("")
    for name, figures in [("gam", "old splines"), ("cox", "kept lasso"), ("gam", "new splines")]:
        rewrite(page, name, figures)
    text = page.read_text(encoding="utf-8")
    assert "old splines" not in text
    assert text.index("kept lasso") < text.index("new splines")
