"""tests/unit/test_quantity.c holds the command line to the same table."""

import json

from support import ROOT, tool

PROGRAM = """
const { quantity } = await import(process.argv[1]);
for (const [value, unit] of JSON.parse(process.argv[2]))
  console.log(quantity(Number(value), { unit, decimals: 0 }));
"""


def test_quantities_read_as_in_the_shared_table():
    table = (ROOT / "tests/data/quantities.tsv").read_text(encoding="utf-8")
    cases = [line.split("\t") for line in table.splitlines()]
    texts = tool("node", "--input-type=module", "-e", PROGRAM,
                 (ROOT / "viewer/page/quantity.js").as_uri(), json.dumps(cases))
    assert texts.replace(",", "").splitlines() == [expected for _, _, expected in cases]
