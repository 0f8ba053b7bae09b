"""The licence on a model card. The Hub refuses a card whose licence is not on its list."""

import re
from difflib import get_close_matches

from charlm.text.errors import CharlmError, shown

# From https://huggingface.co/docs/hub/repositories-licenses.
_LISTED = """
    afl-3.0 agpl-3.0 apache-2.0 apple-amlr apple-ascl artistic-2.0 bigcode-openrail-m
    bigscience-bloom-rail-1.0 bigscience-openrail-m bsd bsd-2-clause bsd-3-clause bsd-3-clause-clear
    bsl-1.0 c-uda cc cc-by-2.0 cc-by-2.5 cc-by-3.0 cc-by-4.0 cc-by-nc-2.0 cc-by-nc-3.0 cc-by-nc-4.0
    cc-by-nc-nd-3.0 cc-by-nc-nd-4.0 cc-by-nc-sa-2.0 cc-by-nc-sa-3.0 cc-by-nc-sa-4.0 cc-by-nd-4.0
    cc-by-sa-3.0 cc-by-sa-4.0 cc0-1.0 cdla-permissive-1.0 cdla-permissive-2.0 cdla-sharing-1.0
    creativeml-openrail-m deepfloyd-if-license ecl-2.0 epl-1.0 epl-2.0 etalab-2.0 eupl-1.1 eupl-1.2
    fair-noncommercial-research-license gemma gfdl gpl gpl-2.0 gpl-3.0 grok2-community h-research
    intel-research isc lgpl lgpl-2.1 lgpl-3.0 lgpl-lr llama2 llama3 llama3.1 llama3.2 llama3.3 llama4
    lppl-1.3c mit mpl-2.0 ms-pl ncsa odbl odc-by ofl-1.1 openmdw-1.0 openmdw-1.1 openrail openrail++
    osl-3.0 pddl postgresql unknown unlicense wtfpl zlib
"""
_OTHER = "other:"


def check_license(given: str) -> str:
    """An id on the list, or `other:NAME`."""
    name, listed = given.lower(), _LISTED.split()
    if name in listed or re.fullmatch(_OTHER + "[a-z0-9][a-z0-9.-]{0,60}", name):
        return name
    near = get_close_matches(name[:60], listed, cutoff=0.55) or ["mit", "cc-by-4.0"]
    raise CharlmError(
        f"The Hub has no licence {shown(given)}: give --license an id such as {' or '.join(near)}, "
        f"or {_OTHER}NAME for one of your own."
    )


def card_license(recorded: str) -> dict[str, str]:
    """The card's fields. Whatever a record holds, the Hub will take them."""
    if recorded in _LISTED.split():
        return {"license": recorded}
    name = re.sub("[^a-z0-9.]+", "-", recorded.removeprefix(_OTHER).lower())
    return {"license": "other", "license_name": name or "other"}
