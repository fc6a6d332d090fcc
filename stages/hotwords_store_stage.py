"""Stores the hot-term array of the model's reply.

@hook after-reply
@order 50
@version 2.0.0
"""

import json
import sys
import time

from hotwords.arrays import NO_TERMS, add
from hotwords.database import HotwordsError
from memcommon.paths import hotwords_db

try:
    stored = add(hotwords_db(), json.load(sys.stdin)["reply"], time.strftime("proxy %Y%m%d-%H%M%S"))
except HotwordsError as error:
    sys.exit(str(error))
why, lines = ("the reply has distinctive terms", stored.receipt()) if stored else (NO_TERMS, [])
print(json.dumps({"stored": bool(stored), "why": why, "lines": lines}))
