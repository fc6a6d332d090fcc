"""Stores the hot-term array of the model's reply.

@hook after-reply
@order 50
@version 2.0.0
"""

import json
import sys
import time

from hotwords.arrays import NO_TERMS, REPLY_LABEL, add
from hotwords.database import HotwordsError
from memcommon.paths import hotwords_db

try:
    stored = add(hotwords_db(), json.load(sys.stdin)["reply"], time.strftime(f"{REPLY_LABEL} %Y%m%d-%H%M%S"))
except HotwordsError as error:
    sys.exit(str(error))
if stored:
    print(json.dumps({"stored": True, "why": "the reply has distinctive terms", "lines": stored.receipt()}))
else:
    print(json.dumps({"stored": False, "why": NO_TERMS, "lines": []}))
