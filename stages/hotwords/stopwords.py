"""English words that say nothing about a text's topic. Other languages' are learnt from how often they are stored."""

_WORDS = """
a about above across actually after again against ago all almost along already also although always am among an and
another any anyone anything are around as ask asked at away back be because become becomes been before being below
best better between both but by came can cannot certainly come comes could course did different do does doing done down
during e.g each either else enough especially etc even ever every everything example explain far few find first
following for from further get gets getting give given gives go goes going gone good got great had happy has have having
he hello help her here hers herself hey hi him himself his hope how however i i.e if in include includes including
instead into is it its itself just keep kind know last least less let like likely little look lot lots made make makes
making many may maybe me mean means might mine more most much must my myself need needed needs neither never new next no
none nor not nothing now of off often oh ok okay on once one ones only onto or other others otherwise our ours out over
own per perhaps please put quite rather really said same say says see seem seems several shall she should show since so
some someone something sometimes soon sorry still such sure take takes tell than thank thanks that the their theirs them
themselves then there therefore these they thing things think this those though three through thus to too toward towards
try two typically under unless until up upon us use used uses using usually various very via vs want wants was way ways
we well went were what whatever when whenever where whether which while who whom whose why will with within without
would yes yet you your yours yourself
"""
STOPWORDS = frozenset(_WORDS.split())
