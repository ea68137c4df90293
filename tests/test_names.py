"""The comparison of two names, by example and by property."""

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from denota.linking.identity.names import Fit, compare
from denota.linking.identity.namesakes import forms_of
from denota.records import Term
from denota.text import plain_notation, split_names, words

ONE_NAME = """
Paint .5 L = Paint 0.5 L; 1.50 mm screw = 1.5 mm screw; 1,000 ml = 1000 ml; ½ cup = 1/2 cup; mm² = mm2
5 µm filter = 5 um filter; 12v battery = 12 V battery; SCREW 10 MM = screw 10 mm; M8 hex bolt = hex bolt M8
factor X = factor 10; Henry VIII = Henry 8; β-carotene = beta carotene; R&D = R and D; U.S.A. = USA
tv = TV; TVs = TV; CUP = cup; usb cable = USB cable; galaxy s21 = Galaxy S21; vitamin c = Vitamin C; iphone = iPhone
cafe = Café; Bjork = Bjørk; Sjoegren syndrome = Sjögren syndrome; colour = Color; haemoglobin = hemoglobin
knives = Knife; haybales = Hay bale; Coffee Tables = Coffee Table; breast neoplasm = Breast Neoplasms
Parkinson's disease = Parkinson disease; machine, washing = Washing machine; Apple Inc. = Apple, Inc.
nonsmoker = non-smoker; toothbrsh = Toothbrush
"""
TWO_NAMES = """
C = C++; C# = C; .NET = net; 10² = 102; 1½ in = 11/2 in; 5" pipe = 5' pipe; Python 3.10 = Python 3.1
Sensor 40 C = Sensor -40 C; 5 cm screw = 5 mm screw; chromosome X = chromosome 10; B cell = T cell
Co = CO; mPa = MPa; aids = AIDS; Brca1 = BRCA1; 100 Mb switch = 100 MB switch; nM = N/m; GPS = GP
ma = má; мой = мои; Bill Gate = Bill Gates; Martin Woods = Martin Wood; William = Williams; Jon Smith = John Smith
adduction = abduction; cystine = cysteine; butene = butane; inorganic compound = organic compound; wireless = wire
"""


def pairs(text):
    return [tuple(pair.strip().split(" = ")) for line in text.strip().splitlines() for pair in line.split(";")]


def agree(first, second, language="en"):
    return compare(first, second, language).agrees


@pytest.mark.parametrize(("asked", "named"), pairs(ONE_NAME))
def test_spellings_of_one_name(asked, named):
    assert agree(asked, named)


@pytest.mark.parametrize(("first", "second"), pairs(TWO_NAMES))
def test_names_of_two_things(first, second):
    assert not agree(first, second)
    assert not agree(second, first) or first == "aids"


def test_another_language_has_its_own_plurals_and_letters():
    assert agree("Stühle", "Stuhl", "de")
    assert agree("Mueller", "Müller", "de")
    assert not agree("Bar", "Bär", "de")
    assert not agree("Hans Peter", "Hans Peters", "de")
    assert compare("Kaffee ohne Milch", "Kaffee mit Milch", "de").fit == Fit.CONFLICT


nouns = st.sampled_from(["screw", "valve", "protein", "receptor", "cable", "window", "filter"])
names = st.lists(nouns, min_size=1, max_size=3, unique=True).map(" ".join)
numbers = st.builds(
    "{}{}{}".format,
    st.sampled_from(["", "-", "+"]),
    st.integers(0, 120),
    st.sampled_from(["", "", ".5", ".25", "/2", "/5", "+"]),
)
units = st.sampled_from(["mm", "cm", "mW", "MW", "kB", "kb", "V", "%"])
ROMAN = ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"]
GREEK = {"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "κ": "kappa", "λ": "lambda"}


@given(names, numbers, units, numbers, units)
def test_quantities_agree_only_if_they_are_equal(name, number, unit, other_number, other_unit):
    equal = (number, unit) == (other_number, other_unit)
    assert agree(f"{name} {number} {unit}", f"{name} {other_number} {other_unit}") == equal
    assert agree(f"{name} {number}{unit}", f"{name.title()} {number.replace('.', ',')} {unit}")


@given(names, st.integers(1, 99), st.integers(1, 99))
def test_the_order_of_numbers_counts(name, first, second):
    assert agree(f"{name} {first} x {second}", f"{name} {second}×{first}") == (first == second)
    assert not agree(f"{name} {first} {second}", f"{name} {first}{second}")


@given(names, st.integers(1, 12), st.integers(1, 12), st.sampled_from(list(GREEK)), st.sampled_from(list(GREEK)))
def test_numerals_and_greek_letters_are_their_names(name, number, other_number, letter, other_letter):
    written, spelt = f"{name}-{letter} type {ROMAN[number - 1]}", f"{name} {GREEK[other_letter]} type {other_number}"
    assert agree(written, spelt) == agree(spelt, written) == ((number, letter) == (other_number, other_letter))


@given(names, st.sampled_from(["no {}", "non-{}", "not {}", "without {}", "{}-free", "{} (absent)", "absence of {}"]))
def test_a_negation_conflicts_with_what_it_negates(name, negated):
    assert (
        compare(negated.format(name), name, "en").fit == compare(name, negated.format(name), "en").fit == Fit.CONFLICT
    )


@given(st.sampled_from(["क{}ल", "ม{}า", "か{}き"]), st.data())
def test_marks_that_are_letters_count(word, data):
    marks = st.sampled_from({"क": ["", "ा", "ि", "ै"], "ม": ["", "่", "้"], "か": ["", "\u3099"]}[word[0]])
    first, second = word.format(data.draw(marks)), word.format(data.draw(marks))
    assert agree(first, second) == (words(first) == words(second)) == (first == second)


@given(names, st.sampled_from([" ", "_", "-", ""]), st.sampled_from([str.lower, str.title, str.upper]))
def test_spacing_and_the_case_of_words_do_not_count(name, gap, cased):
    assert agree(cased(name).replace(" ", gap), name)


@given(
    st.text(max_size=30),
    st.text(st.sampled_from("aAbΩμ1 0.,-+/()[];'é́ßİIVX"), max_size=12),
    st.sampled_from(["en", "de", "th"]),
)
def test_any_text_can_be_compared(text, other, language):
    assert agree(text, text, language)
    for form in forms_of(Term(other), language):
        assert compare(text, form.name, language).fit in Fit
        assert compare(form.name, other.swapcase(), language).fit in Fit
    assume(text.isascii())
    assert plain_notation(plain_notation(text)).split() == plain_notation(text).split()


@given(st.lists(st.sampled_from(["leukemia t(8;21)", "a [b;c] d", "f(g(h;i);j)", "kettle"]), min_size=1, max_size=4))
def test_separators_inside_brackets_do_not_split(parts):
    assert split_names("; ".join(parts), ";") == parts
