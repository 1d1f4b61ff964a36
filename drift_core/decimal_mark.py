"""Apart from the reader of tables, so that a flag can name it without loading pandas."""

from enum import StrEnum


class DecimalMark(StrEnum):
    POINT = "point"
    COMMA = "comma"
