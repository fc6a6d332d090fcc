"""Which words of a fact would give it away. A word that is on no list here is taken to, in any language."""

import re

from memcommon.text import stem

# Thai, Japanese and Chinese put no spaces between words, so there each character counts as one.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_VOWEL_SIGNS = "\u0900-\u0963\u0966-\u0dff"  # \w leaves out those of India's scripts
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[{_VOWEL_SIGNS}])++")
_WORD_OR_RUN = re.compile(rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[{_VOWEL_SIGNS}])++)")
_UNSPACED_GRAMMAR = re.compile("[\u3040-\u309f我你他她它们的了是在有和对不也都很这那个就把被私僕]")
_YEAR = re.compile(r"(?:19|20)\d\d")

_GRAMMAR = """
a about after again all also am an and any are aren as at be because been before being both but by can cannot could
d did didn do does doesn doing don down during each for from had has hasn have haven having he her here hers him his
how i if in into is isn it its just ll m me mine more most much must my myself no nor not now of off on once only
onto operator or other our ours out over own re s same shall she should since so some such t than that the their them
then there these they this those through to too under until up us user ve very was wasn we were what when where which
while who whom whose why will with without won would you your yours
aber auch auf aus bei bin das dem den der des die du ein eine einem einen einer er es für gegen habe haben hat ich im
ist kein keine mein meine meinem meinen meiner mich mir mit nach nicht oder seit sich sie sind und vom von wir
zu zum zur
ai au aux avec ce ces cette chez dans de depuis du elle en est et il j je l la le les ma mes moi mon ne nous ou par pas
pour qu que qui se ses sont suis sur un une à
al con del desde el ella es estoy está las lo los mi mis muy para pero por soy su sus tengo tiene una unos y yo
alla che da dei della di gli ha ho io mia miei mio nel non per sono è
ao com dos em estou eu meu meus minha na não os sou tem tenho um uma é
ben dat een heb heeft het ik met mijn naar niet op van voor zijn
в во вы да для до его ее есть за и из или к как меня мне мой моя мои мое моё мы на не но о он она от по с со у что это я
나는 내 내가 나의 저는 제 제가 우리 있다 있어요 있습니다 입니다
"""
_EVERYDAY = """
able access account add address advice afternoon age ago allow almost alone already always another answer anyone
anything app april area around ask attend august available away back bad base become bed begin believe best better
between big bit black blue body book born borrow box boy break brief bring brother build business busy buy bought
call called car card care case change check child children choose city class clean clear close code coffee cold
colour color come came common company computer consider cook cost country couple course create current currently cut
dad daily data date daughter day dear december decide design detail develop different dinner direct door drink drive
early easy eat end enjoy enough especially even evening event ever every everything example expect experience
explain express fact fall family far fast father favorite favourite february feel felt few file find found fine
finish first five follow food four free friday friend front full fun future game general get got girl give gave
given go going goes gone good great green group grow half hand happen happy hard hate head hear help high hold home
hope hot hour house husband idea important include information instead interest issue january job join july june
keep kept key kid kind know known language large last late later lead learn least leave left less let life light
like line list listen little live local long look lot love low lunch machine made main make man many march may maybe
mean meet member mention method mind minute mom monday money month morning mother move mum music name near need
never new next nice night none normal note nothing november number october offer office often old one open order
output page paper parent part partner pass past pay people per person personal phone pick piece place plan play
please point possible prefer present problem process program project provide put question quick quite rather read
ready real really reason receive recent recently red regular remember reply response rest result right road room run
saturday say said school second see seem send september service set seven share short show side simple single sister
six size small software someone something sometimes son soon speak special spend start state stay step still stop
story street strong study style suggest sunday support sure system table take took taken talk tea teach team tell
told ten test text thank thing think thought three thursday time today together tomorrow tool top town travel try
tuesday turn twice two type understand use used using usual usually value version visit wait walk want watch water
way wear wednesday week weekend well went white whole wife woman word work world write written wrong year yes
yesterday young
"""
_GRAMMAR_WORDS = frozenset(_GRAMMAR.split())
_EVERYDAY_STEMS = frozenset(map(stem, _EVERYDAY.split()))


def split_words(folded: str) -> list[str]:
    return _WORD.findall(folded)


def content_words(folded: str) -> list[str]:
    """Leave out the grammar. Where a script has no spaces, each pair of characters stands for a word."""
    words = []
    for run, word in _WORD_OR_RUN.findall(folded):
        if run:
            words += _pairs(run)
        elif word not in _GRAMMAR_WORDS:
            words.append(word)
    return words


def is_telling(word: str) -> bool:
    if word.isdecimal():
        return len(word) > 2 and not _YEAR.fullmatch(word)
    shortest = 3 if word.isascii() else 2
    return len(word) >= shortest and stem(word) not in _EVERYDAY_STEMS


def _pairs(run: str) -> list[str]:
    pieces = filter(None, _UNSPACED_GRAMMAR.split(run))
    return [piece[start : start + 2] for piece in pieces for start in range(max(len(piece) - 1, 1))]
