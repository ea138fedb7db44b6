from datetime import UTC

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec import inspect

from tidecrawl.schemas import messages
from tidecrawl.schemas.admitted import Admitted
from tidecrawl.schemas.dead_letters import Dead
from tidecrawl.schemas.errors import MessageError
from tidecrawl.schemas.output.pages import Page
from tidecrawl.schemas.output.results import UrlResult
from tidecrawl.schemas.rendering import RenderJob
from tidecrawl.streams.io.codecs import decode, encode

KINDS = [kind for kind in vars(messages).values() if "v" in getattr(kind, "__struct_fields__", ())]
KINDS += [Admitted, Dead, Page, RenderJob, UrlResult]
BINARY = (Admitted, messages.Fetched, messages.Revisit, RenderJob)

every_kind = pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
briefly = settings(max_examples=20, deadline=None, database=None, suppress_health_check=list(HealthCheck))


def values(shape):
    match shape:
        case inspect.Metadata():
            return values(shape.type)
        case inspect.StructType():
            fields = {field.name: values(field.type) for field in shape.fields if field.name != "v"}
            return st.builds(shape.cls, **fields)
        case inspect.UnionType():
            return st.one_of(*map(values, shape.types))
        case inspect.ListType():
            return st.lists(values(shape.item_type), max_size=2)
        case inspect.VarTupleType():
            return st.lists(values(shape.item_type), max_size=2).map(tuple)
        case inspect.StrType() if shape.pattern:
            return st.from_regex(shape.pattern, fullmatch=True)
        case inspect.StrType():
            return st.text(min_size=shape.min_length or 0, max_size=shape.max_length)
        case inspect.TupleType():
            return st.tuples(*map(values, shape.item_types))
        case inspect.DictType():
            return st.dictionaries(values(shape.key_type), values(shape.value_type), max_size=2)
        case inspect.EnumType():
            return st.sampled_from(shape.cls)
        case inspect.LiteralType():
            return st.sampled_from(shape.values)
        case inspect.IntType():
            return st.integers(-(2**63) if shape.ge is None else shape.ge, shape.le or 2**63 - 1)
        case inspect.FloatType():
            return st.floats(shape.ge, shape.le, allow_nan=False, allow_infinity=False)
    return {
        inspect.BytesType: st.binary(),
        inspect.BoolType: st.booleans(),
        inspect.NoneType: st.none(),
        inspect.DateTimeType: st.datetimes(timezones=st.just(UTC)),
    }[type(shape)]


def rewritten(message, **fields):
    wire = msgspec.msgpack if isinstance(message, BINARY) else msgspec.json
    return wire.encode(wire.decode(encode(message)) | fields)


@every_kind
@briefly
@given(data=st.data())
def test_a_message_survives_the_wire_and_unknown_fields_but_not_a_newer_format(kind, data):
    message = data.draw(values(inspect.type_info(kind)))
    assert decode(kind, encode(message)) == message
    assert decode(kind, rewritten(message, added_later={"a": [1]})) == message
    with pytest.raises(MessageError, match=r"newer than this tidecrawl's.*upgrade"):
        decode(kind, rewritten(message, v=messages.FORMAT + 1))


@every_kind
@pytest.mark.parametrize(
    "data",
    [b"", b"null", b"[]", b'{"v": "one"}', b'{"url": "\xff"', b"\xc1", b'{"x":' + b"[" * 100_000],
    ids=["empty", "null", "array", "wrong type", "not UTF-8", "reserved byte", "deep"],
)
def test_what_is_no_message_is_refused_by_name(kind, data):
    with pytest.raises(MessageError, match=f"not a valid {kind.__name__.lower()} message"):
        decode(kind, data)
