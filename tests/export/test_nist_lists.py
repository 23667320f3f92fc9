import pytest
from lxml import etree

from qbe_py.errors import InputError
from qbe_py.export.nist import write_detections
from support.scoring import hits_of

NAME = 'a"/><b>&amp;\t{}'
HITS = hits_of([(NAME, NAME, 1e-7, 0.30000000004, -1e-9), (NAME, "r", 86400.1, 86400.7, 1e30)])


def test_the_stdlist_validates(tmp_path, shared):
    write_detections(HITS, tmp_path / "out.xml", "stdlist", ["silent", NAME])
    schema = etree.XMLSchema(file=str(shared / "oracles/nist/stdlist.xsd"))
    assert schema.validate(etree.parse(tmp_path / "out.xml")), schema.error_log


@pytest.mark.parametrize(("kind", "key"), [("stdlist", "termid"), ("kwslist", "kwid")])
def test_names_stay_text_and_every_query_has_a_list(tmp_path, kind, key):
    write_detections(HITS, tmp_path / "out.xml", kind, ["silent", NAME])
    root = etree.parse(tmp_path / "out.xml").getroot()
    assert (root.tag, [(group.get(key), len(group)) for group in root]) == (
        kind,
        [("silent", 0), (NAME, 2)],
    )
    assert [hit.values() for hit in root[1]] == [
        [NAME, "1", "0.000", "0.300", "-1e-9", "YES"],
        ["r", "1", "86400.100", "0.600", "1e+30", "YES"],
    ]


def test_a_name_that_xml_cannot_hold_leaves_no_file(tmp_path):
    with pytest.raises(InputError, match="control character"):
        write_detections(HITS, tmp_path / "out.xml", "stdlist", ["bell\a"])
    assert not list(tmp_path.iterdir())
