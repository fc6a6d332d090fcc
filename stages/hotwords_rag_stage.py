"""Puts the question's terms, and related terms from the stored arrays, in `results`. Adds nothing to the prompt.

@hook before-model
@order 20
@version 2.0.0
"""

import json
import sys

from hotwords.database import HotwordsError
from hotwords.pseudo import pseudo_query
from memcommon.paths import hotwords_db

try:
    print(json.dumps(pseudo_query(hotwords_db(), json.load(sys.stdin)["query"]).as_results()))
except HotwordsError as error:
    sys.exit(str(error))
