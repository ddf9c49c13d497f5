import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocelot_data.curation.marks import EpisodeList
from ocelot_data.errors import InputError

CHECKSUMS = {f"ep_{n:06d}": f"{n:02x}" * 32 for n in range(20)}


@pytest.fixture
def marks(tmp_path):
    return EpisodeList(tmp_path / "marked.txt", CHECKSUMS)


@pytest.mark.parametrize(
    "content",
    [
        b"3\n12",
        b"ep_000003 sha256:030303030303\n\n# 5 is fine\n  EP_000012.h5  # blurred\n3\n",
        b'Episode;\r\n"ep_000003";\r\n12;\r\n;\r\n',
        b"dataset/episodes/ep_000003.h5\rdata\\episodes\\ep_000012.h5\r",
        "3 # trop floué\r\n12\r\n".encode("cp1252"),
        "3\r\n12\r\n".encode("utf-16"),
        "3\r\n12\r\n".encode("utf-8-sig"),
    ],
)
def test_a_list_is_read_as_people_type_and_save_it(marks, content):
    marks.path.write_bytes(content)
    assert marks.read() == {"ep_000003", "ep_000012"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("ep_000003,5", "not one episode"),
        ("3-5", "not one episode"),
        ("-3", "not one episode"),
        ("1.002", "not one episode"),
        ("3 is blurred", "# before a remark"),
        ("20", "has no ep_000020"),
        ("ep_000003 sha256:040404040404", "another dataset or version"),
    ],
)
def test_a_doubtful_line_is_refused_by_its_number_and_the_file_is_kept(marks, line, cause):
    marks.path.write_text(text := f"1\n{line}\n")
    for use in (marks.read, lambda: marks.change(["ep_000002"], True)):
        with pytest.raises(InputError, match=f"marked.txt, line 2: .*{cause}"):
            use()
    assert marks.path.read_text() == text


@given(st.lists(st.tuples(st.sets(st.sampled_from(list(CHECKSUMS)[1:])), st.booleans()), max_size=6))
def test_any_changes_act_as_on_a_set_and_keep_what_the_user_wrote(tmp_path_factory, changes):
    marks = EpisodeList(tmp_path_factory.mktemp("marks") / "marked.txt", CHECKSUMS)
    marks.path.write_text(own := "# Monday\n0  # blurred\n")
    expected = {"ep_000000"}
    for episodes, listed in changes:
        expected = expected | episodes if listed else expected - episodes
        assert marks.change(episodes, listed) == expected == marks.read()
    assert marks.path.read_text().startswith(own)
