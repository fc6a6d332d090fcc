"""Spots the facts that are too important to leave to recall, which misses an allergy when asked what to cook."""

import re

_SIGNS = (
    # Reactions
    r"allerg\w*|anaphyla\w*|intoleran\w*|co?eliac|epi-?pen\w*|(?:gluten|dairy|nut)[- ]free|lactose|hay ?fever",
    r"(?:gives?|brings?) (?:\w+ ){1,4}(?:rash|hives|headaches?)|reacts? badly|bad reaction",
    r"(?:can ?not|can['’]t|must ?not|mustn['’]t) (?:eat|drink|swim)|makes? \w+ (?:ill|sick|swell|vomit)|swallowing",
    # Conditions
    r"asthma\w*|(?:pre)?diabet\w*|epilep\w*|seizures?|pregnan\w*|breastfeed\w*|migraines?|cancer|melanoma|leuka?emia",
    r"dementia|alzheimer\w*|parkinson\w*|crohn\w*|\w*(?:arthritis|colitis|hepatitis|thyroid\w*)|copd|hiv|apno?ea|gout",
    r"blood (?:pressure|thinners?|clots?|sugar)|hypertension|heart (?:condition|attack|failure|problems?|murmur)",
    r"disease|disorder|syndrome|diagnosed|fibrillation|angina|ha?emophilia\w*|ana?emi[ac]|osteoporosis|glaucoma",
    r"had a stroke|immunocompromised|transplant|bipolar|schizophreni\w*|depression|ptsd|suicid\w*|self-harm\w*",
    r"sober|(?:am|is|['’]m) an? (?:recovering )?alcoholic|in recovery|wheelchair|pacemaker|dialysis|chemo\w*",
    r"blood (?:type|group)|hernia\w*|slipped disc|bad (?:lower )?(?:back|knees?|hip|heart)|deaf|hard of hearing",
    # Medicines, by name and by the endings of their families
    r"medicat\w*|prescri(?:bed|ption)|inhaler|insulin|warfarin|metformin|levothyroxine|sertraline|methotrexate",
    r"antidepressants?|anticoagulants?|beta[- ]blockers?|takes? (?:\w+ ){0,2}(?:pills?|tablets|lithium|aspirin)",
    r"\w{3,}(?:pril|olol|sartan|dipine|prazole|oxetine|azepam|xaban|alopram|cillin|triptan)|\w*statins?",
    r"\d+ ?(?:mg|mcg)|emergency contact|next of kin",
)
_ANY_SIGN = re.compile(rf"\b(?:{'|'.join(_SIGNS)})\b", re.I)


def concerns_safety(text: str) -> bool:
    return _ANY_SIGN.search(text) is not None
