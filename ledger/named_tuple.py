"""`typing.NamedTuple`, but about ten times cheaper to define.

The standard one compiles a constructor for each class. An everyday command defines some fifty, which would be a
tenth of its time. Type checkers are shown the standard one.
"""

from collections import namedtuple
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import NamedTuple as NamedTuple
else:
    _new = tuple.__new__
    # These are faster than properties, and work on any tuple.
    _Widest = namedtuple("_Widest", "a b c d e f g h i j k l m n o p q r s t u v w x")
    _GETTERS = [getattr(_Widest, name) for name in _Widest._fields]

    class _WithFields(type):
        def __new__(mcs, name, bases, namespace):
            if any(getattr(base, "_fields", None) for base in bases):  # a subclass adds no fields
                return super().__new__(mcs, name, bases, namespace)
            cls = super().__new__(mcs, name, bases, namespace | {"__slots__": ()})
            cls._fields = cls.__match_args__ = fields = tuple(cls.__annotations__)
            cls._field_defaults = {field: namespace[field] for field in fields if field in namespace}
            cls._defaults = tuple(cls._field_defaults.values())
            cls._positions = {field: position for position, field in enumerate(fields)}
            for field, position in cls._positions.items():
                setattr(cls, field, _GETTERS[position])
            return cls

    class NamedTuple(tuple, metaclass=_WithFields):
        def __new__(cls, /, *values, **named):
            missing = len(cls._fields) - len(values)
            if named or not 0 <= missing <= len(cls._defaults):
                given = cls._field_defaults | named
                rest = cls._fields[len(values) :]
                if missing < 0 or not named.keys() <= set(rest) <= given.keys():
                    raise TypeError(f"{cls.__name__} takes {', '.join(cls._fields)}")
                return _new(cls, (*values, *map(given.get, rest)))
            return _new(cls, values + cls._defaults[-missing:] if missing else values)

        @classmethod
        def _make(cls, values):
            return cls(*values)

        def _replace(self, /, **changes):
            values, positions = list(self), self._positions
            for field, value in changes.items():
                values[positions[field]] = value
            return _new(type(self), values)

        def _asdict(self):
            return dict(zip(self._fields, self, strict=True))

        def __getnewargs__(self):
            return tuple(self)

        def __repr__(self):
            return f"{type(self).__name__}({', '.join(f'{key}={each!r}' for key, each in self._asdict().items())})"
