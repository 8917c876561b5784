"""Scripts that the usual font lacks, on the screen and in figures."""

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from matplotlib.figure import Figure
from PIL import Image, ImageFont, features
from screen.studies import experiment_of, write_study

import idealview
from idealview import InputError
from idealview.experiments.blocks import lay_out
from idealview.experiments.screen.front_end import check_settings
from idealview.experiments.screen.pages import _wrapped
from idealview.fonts import usual_font
from idealview.plot.style import save, styled

WORDS = ["はい", "对", "예", "हाँ", "ใช่"]
ASCII = "".join(map(chr, range(32, 127)))


def cell_of(folder, **tables):
    return lay_out(experiment_of(folder, **tables).study, "a", "1", "pilot", None).cells[0]


def write_font(path, characters):
    """A font that draws each of these characters as a full square, one em wide."""
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    for corner in [(0, 1000), (1000, 1000), (1000, 0)]:
        pen.lineTo(corner)
    pen.closePath()
    glyphs = {".notdef": TTGlyphPen(None).glyph(), "square": pen.glyph()}
    builder = FontBuilder(1000)
    builder.setupGlyphOrder([*glyphs])
    builder.setupCharacterMap(dict.fromkeys(map(ord, characters), "square"))
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 0)))
    builder.setupHorizontalHeader(ascent=1000, descent=0)
    builder.setupNameTable({"familyName": path.stem, "styleName": "Regular", "psName": path.stem})
    builder.setupOS2()
    builder.setupPost()
    builder.save(path)
    return path


@pytest.fixture
def installed(monkeypatch, tmp_path):
    """The computer's fonts: at first a damaged one, and one that has only boxes to offer."""
    (tmp_path / "damaged.ttf").write_text("no font")
    paths = [tmp_path / "damaged.ttf", write_font(tmp_path / "LastResort.ttf", "".join(WORDS))]
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [*map(str, paths)])
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [*font_manager.fontManager.ttflist])
    return paths


@pytest.mark.parametrize("word", WORDS)
@pytest.mark.parametrize("key", ["closing", "question", "object", "choices"])
def test_words_that_the_font_lacks_are_refused_before_a_window_opens(
    tmp_path, installed, word, key
):
    study = write_study(
        tmp_path, session={"text": {key: [word, "b"] if key == "choices" else word}}
    )
    with pytest.raises(InputError, match=rf"U\+{ord(word[0]):04X}.*none is installed"):
        idealview.run(study, participant="a", out=tmp_path, pilot=True)


def test_the_refusal_offers_a_font_that_is_then_accepted(tmp_path, installed):
    installed.append(write_font(tmp_path / "KanaAlone.ttf", "はい"))
    installed.append(write_font(tmp_path / "Whole.ttf", ASCII + "はい"))
    settings = {"text": {"correct": "はい"}}
    with pytest.raises(InputError, match=r"such as '[^']*Whole\.ttf'\.$"):
        check_settings(cell_of(tmp_path, session=settings))
    with pytest.raises(InputError, match=r"KanaAlone\.ttf lacks"):
        check_settings(cell_of(tmp_path, session=settings | {"font": "KanaAlone.ttf"}))
    check_settings(cell_of(tmp_path, session=settings | {"font": "Whole.ttf"}))


@pytest.mark.parametrize("word", ["نعم", "כן", "हाँ"])
def test_words_that_need_shaping_are_refused_only_without_it(tmp_path, monkeypatch, word):
    write_font(tmp_path / "Whole.ttf", ASCII + word)
    settings = {"font": "Whole.ttf", "text": {"correct": f"{word}\u200c\r\n"}}
    monkeypatch.setattr(features, "check", lambda feature: True)
    check_settings(cell_of(tmp_path, session=settings))
    monkeypatch.setattr(features, "check", lambda feature: False)
    check_settings(cell_of(tmp_path, session={"text": {"correct": "Łódź, ναι, да"}}))
    with pytest.raises(InputError, match="FriBiDi"):
        check_settings(cell_of(tmp_path, session=settings))


def test_a_line_never_starts_with_a_vowel_sign():
    font = ImageFont.truetype(usual_font(), 20, layout_engine=ImageFont.Layout.BASIC)
    for width in range(40, 80, 4):
        lines = _wrapped("कि" * 20, font, width)
        assert ("".join(lines), {line[0] for line in lines}) == ("कि" * 20, {"क"})


def black_squares(path, word):
    """Save a figure whose one label is this word, and give its ink in squares of one em."""
    with styled():
        figure = Figure(layout="none")
        axes = figure.add_axes((0.1, 0.5, 0.8, 0.4), frameon=False, yticks=[])
        axes.plot([word], [0], alpha=0)
        axes.tick_params(length=0, labelsize=36)
    save(figure, path)
    if path.suffix == ".png":
        return (np.asarray(Image.open(path).convert("L")) < 128).sum() / (36 / 72 * 200) ** 2
    return None


def test_a_figure_borrows_each_script_from_an_installed_font(tmp_path, installed, caplog):
    installed += [
        write_font(tmp_path / "Kana.ttf", "はい"),
        write_font(tmp_path / "Hangul.ttf", "예"),
    ]
    assert black_squares(tmp_path / "figure.png", "はい예") == pytest.approx(3, rel=0.03)
    black_squares(tmp_path / "figure.pdf", "はい예")
    assert b"Hangul" in (tmp_path / "figure.pdf").read_bytes()
    assert caplog.messages == []


def test_a_figure_names_the_letters_that_no_font_has(tmp_path, installed, caplog):
    black_squares(tmp_path / "figure.svg", "对")
    assert caplog.messages == []
    black_squares(tmp_path / "figure.png", "a对")
    assert len(caplog.messages) == 1
    assert "no installed font has 对 (U+5BF9)," in caplog.messages[0]
