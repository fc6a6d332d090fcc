"""What an entry is about, as far as lists of words can tell. No model is asked, so equal texts give equal topics."""

import re
from enum import Enum, auto
from functools import lru_cache

from memstore.recall.phrases import Phrases


class Topic(Enum):
    ALLERGY = auto()
    CONDITION = auto()
    MEDICINE = auto()
    NAME = auto()
    ANSWER_STYLE = auto()
    HOME = auto()
    JOB = auto()
    AGE = auto()
    LANGUAGE = auto()
    DIET = auto()
    PARTNER = auto()
    HOUSEHOLD = auto()
    CAR = auto()
    PHONE = auto()
    COMPUTER = auto()
    BANK = auto()
    WEIGHT = auto()
    PAY = auto()
    COMMUTE = auto()
    SMOKING = auto()
    ALCOHOL = auto()
    DOCTOR = auto()
    MANAGER = auto()
    ENERGY = auto()
    INTERNET = auto()
    GROCERIES = auto()
    MORTGAGE = auto()
    TASTE = auto()
    CHANGE = auto()  # the entry says that something is no longer as it was


SAFETY = frozenset({Topic.ALLERGY, Topic.CONDITION, Topic.MEDICINE})
# Of each of these the operator has one as a rule, so a second entry on it may well replace the first.
ATTRIBUTES = frozenset(Topic) - SAFETY - {Topic.ANSWER_STYLE, Topic.AGE, Topic.HOUSEHOLD, Topic.TASTE, Topic.CHANGE}
# With these, a change leaves nothing of the old entry true. One may have two computers, or two jobs.
SINGLE_VALUED = frozenset({Topic.HOME, Topic.CAR, Topic.PHONE, Topic.BANK, Topic.WEIGHT, Topic.PAY, Topic.DOCTOR})

# phrases.py explains the notation.
_LISTS = {
    Topic.ALLERGY: """
        *allerg*, anaphyla*, intoleran*, coeliac, celiac, epipen*, epi pen*, gluten/dairy/nut free, lactose
        hayfever, hay fever, give/gives/bring/brings ... rash/hives/headache/headaches, react/reacts badly
        bad/severe reaction, cannot eat/drink/swim/take/tolerate, can/must/mustn not/t eat/drink/swim/tolerate
        must never/avoid, make/makes ... ill/sick/swell/vomit/blister, swallowing, alérgi*, alergi*, uczul*
        аллерг*, алерг*, *过敏*, *過敏*, *アレルギー*, *알레르기*""",
    Topic.CONDITION: """
        asthma*, diabet*, diabèt*, prediabet*, epilep*, seizure*, pregnan*, breastfeed*, migraine*, cancer
        melanoma, leukemia, leukaemia, lymphoma, dementia, alzheimer*, parkinson*, crohn*, arthriti*
        osteoarthritis, colitis, hepatitis, thyroid*, hypothyroid*, hyperthyroid*, copd, hiv, apnea, apnoea
        gout, lupus, sclerosis, fibromyalgia, blood pressure/clot/clots/sugar/type/group, hypertension
        high cholesterol, stent, stents, arrhythmia, ulcer*
        heart condition/attack/failure/problem*/murmur/valve/bypass, kidney/liver stone*/failure/damage/function
        disease, disorder, syndrome, diagnosed, fibrillation, angina, haemophilia*, hemophilia*, anaemi*, anemi*
        osteoporosis, glaucoma, had a stroke, immunocompromised, transplant, bipolar, schizophreni*, depression
        ptsd, suicid*, self harm*, panic attack*, adhd, autis*, sober, am/is/m a/an ... alcoholic, in recovery
        wheelchair, pacemaker, dialysis, chemo, chemotherapy, hernia*, slipped disc
        bad ... back/knee/knees/hip/heart, deaf, hard of hearing, am/is/m ... blind, emergency contact
        next of kin, asma, asthme, schwanger, embarazada, enceinte, диабет*, астм*, эпилепс*, беремен*, *糖尿病*
        *哮喘*, *喘息*, *高血压*, *高血圧*, *怀孕*, *妊娠*, *당뇨*, *천식*, *고혈압*""",
    Topic.MEDICINE: """
        medicat*, medikament*, médicament*, medicament*, prescribed, prescription, inhaler, insulin*, warfarin
        metformin*, levothyroxine, sertraline, methotrexate, prednis*, gabapentin, pregabalin, lamotrigine
        levetiracetam, digoxin, clopidogrel, allopurinol, tamoxifen, salbutamol, furosemide, amitriptyline
        mirtazapine, venlafaxine, ozempic, antidepressant*, anticoagulant*, blood thinner*, beta blocker*
        statin, statins, hrt
        take/takes/taking ... pill/pills/tablets/lithium/aspirin/ibuprofen/codeine/medicine, *ipril, *opril
        *lapril, *olol, *sartan, *dipine, *prazole, *oxetine, *azepam, *xaban, *alopram, *cillin, *triptan
        *vastatin, *gliflozin, *gliptin, *glutide, *thiazide, # mg/mcg, *0mg, *5mg, *0mcg, *5mcg""",
    Topic.NAME: """
        MY name/nickname/surname/pronouns, I am/m/is called/named, call/address me, I go/goes by, be called
        ich heiße/heisse, mein name, me llamo, mi nombre, je m appelle, mi chiamo, меня зовут, *我叫*
        *我的名字*, *私の名前*, *제 이름은*, *내 이름은*""",
    Topic.ANSWER_STYLE: """
        prefer*/like/likes/want/wants/keep/give/hate/hates/dislike* ... answers/replies/responses/explanations
        answers/replies/responses/explanations ... short/brief/concise/should/must/in
        answer/reply/respond/explain in/with
        short/brief/concise/detailed/direct/blunt answer*/replies/response*
        answer/reply/respond briefly/concisely, be brief/concise/direct/blunt, bullet points, emoji*, jargon
        plain english/language, step by step, metric/imperial units/measure*
        use/prefer/prefers metric/celsius/fahrenheit, british/american spelling/english
        when you answer/reply/explain/write, talk/speak to me, antworten, respuestas, réponses, ответы, *回答*
        *답변*""",
    Topic.HOME: """
        I live/lives/living/reside/resides/settled in/at/on/near/outside
        I moved/relocated/emigrated to/back/house/into, I am/m/are/is based in, I moving to, I live/lives there
        I bought/renting ... house/flat/apartment/cottage, MY address/home/postcode/location/timezone is
        MY location, MY time zone, ich wohne, vivo en, j habite, я живу, *我住在*, *に住んで*, umgezogen, mudé
        mudamos, déménagé, переехал*, *搬到*, *引っ越*, *이사했*""",
    Topic.JOB: """
        I work/works/working as/at/for/in/from/night/nights/part/full
        MY job/occupation/profession/employer/career, I retired, I teach/teaches, for a living
        I got/took/lost ... job, I unemployed, I self employed, I freelance*, I made redundant, I laid off
        I a new job/role/position, I started/starting ... job/work, changed/switched jobs/career*, I promoted
        I am/m now the/a/an, I resigned, I left/quit ... job/work, and teach/work at/as/for/in
        I am/m/is a/an ... student/engineer/developer/nurse/teacher/doctor/driver/farmer/manager/designer/programmer
        I am/m/is a/an ... chef/cook/lawyer/accountant/librarian/scientist/writer/artist/analyst
        I am/m/is a/an ... electrician/plumber/carpenter/mechanic/architect/pharmacist/consultant
        I study/studies/studying, ich arbeite, trabajo como/en/de, je travaille, я работаю""",
    Topic.AGE: """
        I was born, I born in/on, I am/m/is # years, MY birthday/age, MY date of birth
        I am/m/is a/an ... man/woman""",
    Topic.LANGUAGE: "I speak/speaks, MY language, MY native language, mother tongue",
    Topic.DIET: """
        vegetarian, vegan, pescatarian, halal, kosher, teetotal*, keto, MY diet, don/not/never ... eat/drink
        eat/eats/eating meat/fish/pork/beef/chicken/dairy""",
    Topic.PARTNER: """
        MY wife/husband/partner/girlfriend/boyfriend/fiancé*/spouse is/s called/named/name, I married
        I am/m/is single, I engaged, divorce*, widow*, broke up, split up, I separated, I dating""",
    Topic.HOUSEHOLD: """
        MY son/daughter/baby/dog/cat/children/kids/sons/daughters ... called/named/name/names
        I have/has ... son/sons/daughter/daughters/child/children/kids/twins/boys/girls/baby/dog/dogs/cat/cats""",
    Topic.CAR: """
        I drive/drives/driving a/an/the, MY car/van/truck is, new/electric car
        sold/traded/scrapped/replaced ... car/van""",
    Topic.PHONE: "MY phone/mobile is, new phone, iphone, pixel #, samsung galaxy, android, fairphone",
    Topic.COMPUTER: """
        MY laptop/computer/desktop/pc/machine is/runs/has, new laptop/computer, macbook, thinkpad, chromebook
        linux, ubuntu, debian, fedora, macos, windows #""",
    Topic.BANK: "I bank/banks with, MY bank, changed/switched bank/banks, current/checking account",
    Topic.WEIGHT: """
        I weigh/weighs, MY weight, am/m/now/got down/up to # kg/kilos/lb/lbs/stone
        lost/gained # kg/kilos/lb/lbs/stone""",
    Topic.PAY: "I earn/earns, MY salary/wage/wages/income, pay rise/raise/cut, got a raise",
    Topic.COMMUTE: "commut*, bus/train/tram/cycle/walk/drive/bike to work, work/works/working from home",
    Topic.SMOKING: "smoking, I smoke/smokes, cigarette*, vape, vapes, vaping, nicotine",
    Topic.ALCOHOL: "alcohol, teetotal*, sober, drink/drinks ... beer*/wine/whisky/pint*, stopped/quit/up drinking",
    Topic.DOCTOR: "MY gp/doctor/physician is, is my ... gp/doctor/physician, new gp/doctor, family doctor",
    Topic.MANAGER: "MY manager/boss/supervisor is, is my ... manager/boss/supervisor, new manager/boss, I report to",
    Topic.ENERGY: "electricity, energy supplier/provider/tariff/bill*, with/to ... energy",
    Topic.INTERNET: "broadband, MY internet, internet provider, isp, fibre/fiber internet/connection",
    Topic.GROCERIES: "groceries, grocery, supermarket, I shop/shops at, weekly/food shop/shopping",
    Topic.MORTGAGE: "mortgage*, remortgag*, refinanc*",
    Topic.TASTE: """
        I prefer/prefers/hate/hates/dislike/dislikes/avoid/avoids/love/loves/refuse/refuses, favourite, favorite""",
    Topic.CHANGE: """
        now, nowadays, these days, no longer, any more/longer, anymore, instead, again, used to, from now, as of
        stopped, quit, gave/given up/away, dropped, cancelled, canceled, ended, finished, closed, deleted
        I left the/my/our/him/her/home/work/school/university/for, has/have left, lost, switched, changed
        swapped, replaced, traded, upgraded, downgraded, converted, migrated, transferred, renamed, moved
        relocated, emigrated, sold, scrapped, got rid, stolen, paid off, came/come/taken/took off, discontinued
        died, passed, put down/to, rehomed, totaled, written off, reassigned, cut out, stepped back/down, lapse
        lapsed, discharged, forgiven, abandoned, broke/broken/split up, divorced, separated, got married/engaged
        retired, resigned, promoted, redundant, laid off, graduated, started, joined, became, taken/took up/over
        went/gone up/down/back, am/m/is/are up/down/back to, increased, decreased, raised, reduced, lowered
        doubled, rose, cut to, postponed, rescheduled, put back, brought forward, called off, fixed, repaired
        healed, recovered, cleared, outgrew, outgrown, grew/grown out, turned/turns out, actually, I renewed
        pulled out, a/my/our/the/his/her new, bought, shaved, jetzt, nicht mehr, umgezogen, aufgehört
        gewechselt, verkauft, ahora, ya no, dejé, dejado, mudé, mudamos, vendí, maintenant, désormais, déménagé
        arrêté, vendu, теперь, больше не, переехал*, бросил*, продал*, *现在*, *不再*, *搬到*, *换了*, *戒了*
        *今は*, *やめ*, *引っ越*, *替え*, *이제*, *지금은*, *이사했*, *바꿨*, *끊었*""",
}
_PHRASES = Phrases(_LISTS)
# Only the capital tells "I'm Tom" from "I'm tired".
_INTRODUCTION = re.compile(r"(?:I am|I['’]m|(?:The u|U)ser is) [A-Z][a-z]+(?: [A-Z][\w'’-]+)?(?:[.,]|$| and )")


@lru_cache(maxsize=4_096)
def topics_of(text: str) -> frozenset[Topic]:
    topics = _PHRASES.labels(text)
    if _INTRODUCTION.match(text):
        topics.add(Topic.NAME)
    return frozenset(topics)
