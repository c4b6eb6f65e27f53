"""Keeping secrets out of a command's recorded output, which travels in git. This is a net, and not a guarantee."""

import re
from collections.abc import Mapping

from xledger.ledger.tokens import scrubbed as without_tokens

MARK = "[secret]"

_SHORTEST = 8
_NAME = r"(?:token|secret|passw(?:or)?d|credentials?|(?:api|access|private|secret|signing)[_-]?key)"
_SHAPES = re.compile(
    r"""-----BEGIN[ A-Z]{0,30}PRIVATE\ KEY[ A-Z]{0,10}-----(?s:.*?)(?:-----END[ A-Z]{0,50}-----|\Z)
    | \b(?: gh[pousr]_\w{20,} | github_pat_\w{20,} | glpat-[\w-]{20,}     # GitHub and GitLab
          | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{35}                     # AWS and Google
          | sk-[\w-]{20,} | [sr]k_(?:live|test)_\w{16,}                   # model providers and Stripe
          | xox[abeprs]-[\w-]{10,} | npm_\w{30,} | pypi-[\w-]{30,} | hf_\w{30,}
          | eyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]{8,} )                      # a JSON Web Token
    """,
    re.VERBOSE | re.ASCII,
)
# Each of these has the words that announce a secret as its first group, which is kept.
_ANNOUNCED = (
    re.compile(r"(://[^\s:/@]{0,200}:)(?!\$)[^\s/@]{1,500}(?=@)"),
    re.compile(r"(?i)(authorization[\"']?[:=] ?[\"']?(?:bearer|basic|token) )(?!\$)[\w.~+/=-]+"),
    re.compile(rf"(?i)({_NAME}[\"']?(?: ?= ?|:(?!:) ?)[\"']?)(?![$\[])[^\s\"',;]{{{_SHORTEST},}}"),
)
_SECRET_VARIABLE = re.compile(rf"(?i)(?:^|_)(?:\w*{_NAME}|key|pat|pass)(?:_|$)")


def values_in(environment: Mapping[str, str]) -> list[str]:
    """The values of the variables whose names say that they are secret, longest first, and line by line."""
    secret = (value for name, value in environment.items() if _SECRET_VARIABLE.search(name))
    lines = {line.strip() for value in secret for line in value.splitlines()}
    return sorted((line for line in lines if len(line) >= _SHORTEST), key=len, reverse=True)


def scrubbed(text: str, values: list[str]) -> str:
    text = without_tokens(text)
    for value in values:
        text = text.replace(value, MARK)
    text = _SHAPES.sub(MARK, text)
    for pattern in _ANNOUNCED:
        text = pattern.sub(rf"\1{MARK}", text)
    return text
