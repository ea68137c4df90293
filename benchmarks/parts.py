"""A made-up catalogue of parts, and a supplier's terse list of them. Nothing is fitted on these."""

import itertools
import random

# Each phrase as the catalogue has it, and then as suppliers write it.
HEADS = [
    ("Countersunk screw", "CSK SCR", "SCREW CSK", "C/SUNK SCREW"),
    ("Pan head screw", "PAN HD SCR", "SCREW PAN HD", "PANHEAD SCREW"),
    ("Socket cap screw", "SKT CAP SCR", "CAP SCREW SKT", "SOC CAPSCREW"),
    ("Hexagon bolt", "HEX BOLT", "BOLT HEX", "HEXBOLT", "HEX HD BLT"),
    ("Carriage bolt", "CARR BOLT", "BOLT CARRIAGE", "CRG BLT"),
]
SMALL = [
    ("Hexagon nut", "HEX NUT", "NUT HEX"),
    ("Wing nut", "WINGNUT", "NUT WING"),
    ("Flat washer", "FLT WSHR", "WASHER FLAT", "WASH FLAT"),
    ("Spring washer", "SPR WSHR", "WASHER SPRG"),
]
FINISHES = [
    ("zinc plated", "ZN", "ZP", "ZINC"),
    ("stainless steel", "SS", "ST STL", "S/STEEL"),
    ("brass", "BRS", "BRASS"),
]
FITTINGS = [
    ("Elbow", "ELB", "ELBOW"),
    ("Coupling", "CPLG", "COUPL"),
    ("Ball valve", "BALL VLV", "VALVE BALL"),
    ("End cap", "ENDCAP"),
]
METALS = [("copper", "CU", "COP"), ("galvanised", "GALV", "GALVANIZED"), ("polypropylene", "PP", "POLYPROP")]
WIRES = [
    ("Flexible cable", "FLEX CBL", "CABLE FLEX"),
    ("Armoured cable", "ARM CBL", "CABLE ARMD"),
    ("Heat shrink tubing", "HEATSHRINK TUB"),
]
COLOURS = [("black", "BLK", "BK"), ("white", "WHT", "WH"), ("blue", "BLU"), ("green", "GRN")]
NOISE = ["", "", "", "", "PK100", "EA", "BOX"]


def parts():
    threads = (3, 4, 5, 6, 8, 10, 12)
    lengths = [
        (f"M{d} x {n}", f"M{d}X{n}", f"M{d} X {n}MM", f"{d}X{n}") for d in threads for n in (8, 10, 12, 16, 20, 40)
    ]
    yield from itertools.product(HEADS, lengths, FINISHES)
    yield from itertools.product(SMALL, [(f"M{d}", f"M{d}", f"{d}MM") for d in threads], FINISHES)
    yield from itertools.product(FITTINGS, [(f"{d} mm", f"{d}MM", f"DN{d}") for d in (15, 22, 28, 35)], METALS)
    yield from itertools.product(
        WIRES, [(f"{d} mm", f"{d}MM", f"{d}MM".replace(".", ",")) for d in (1.5, 2.5, 4, 15)], COLOURS
    )


def catalogue_and_list(count=300):
    """The catalogue's names, and rows of a supplier's text and the name that it means."""
    rng, everything, rows = random.Random(0), list(parts()), []
    for part in rng.choices(everything, [1 if part[0] in HEADS else 4 for part in everything], k=count):
        written = [rng.choice(phrase[1:]) for phrase in part]
        written = rng.sample(written, 3) if rng.random() < 0.4 else written
        rows.append((" ".join([*written, rng.choice(NOISE)]).strip(), _name(part)))
    return list(map(_name, everything)), rows


def _name(part):
    return "{} {}, {}".format(*(phrase[0] for phrase in part))
