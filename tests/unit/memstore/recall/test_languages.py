import pytest

from memstore.entries import Draft
from memstore.recall.languages import is_foreign

# For each language: facts, a question for each of the first two, general questions, and an unrelated new fact.
CASES = {
    "Spanish": (
        "Vivo en Sevilla.|Mi perro se llama Bruno.|Toco el violín.|Mi hermana es médica.|La llave está en el cajón.",
        "¿Dónde vivo?|¿Cómo se llama mi perro?",
        "¿Cuál es la capital de Perú?|Explica la fotosíntesis.|¿Qué es un compilador?",
        "Mi coche es rojo.",
    ),
    "Polish": (
        "Mieszkam w Krakowie.|Mój pies wabi się Burek.|Gram na skrzypcach.|Siostra jest lekarką.",
        "Gdzie mieszkam?|Jak wabi się mój pies?",
        "Jaka jest stolica Peru?|Wyjaśnij fotosyntezę.",
        "Samochód jest czerwony.",
    ),
    "Chinese": (
        "我住在成都。|我的狗叫布鲁诺。|我会拉小提琴。|我姐姐是医生。",
        "我住在哪里？|我的狗叫什么名字？",
        "光速是多少？|秘鲁的首都是哪里？",
        "我的车是红色的。",
    ),
    "Japanese": (
        "私は京都に住んでいます。|犬の名前はポチです。|バイオリンを弾きます。|姉は医者です。|コーヒーが好きです。",
        "私はどこに住んでいますか？|うちの犬の名前は？",
        "光の速さはどれくらいですか？|ペルーの首都はどこですか？|コンパイラとは何ですか？",
        "私の車は赤いです。",
    ),
    "Korean": (
        "나는 부산에 살아요.|내 강아지 이름은 초코예요.|바이올린을 연주해요.|언니는 의사예요.",
        "나는 어디에 살고 있어?|내 강아지 이름이 뭐야?",
        "빛의 속도는 얼마인가요?|페루의 수도는 어디인가요?|광합성을 설명해 주세요.",
        "내 차는 빨간색이에요.",
    ),
}


@pytest.mark.parametrize("language", CASES)
def test_other_languages_go_by_words(store, embedder, open_recaller, recalled, language):
    facts, questions, general, unrelated = (listed.split("|") for listed in CASES[language])
    embedder.known_words = frozenset({"w", "na"})
    store.load([Draft(text) for text in facts])
    recaller = open_recaller("fake")
    recaller.wait()
    embedder.encoded.clear()
    assert [recalled(recaller, question) for question in questions] == [[fact] for fact in facts[:2]]
    assert [recalled(recaller, question) for question in general] == [[] for _ in general]
    assert recaller.similar(unrelated[0]) == []
    assert embedder.encoded == []


@pytest.mark.parametrize(
    "text", ["I take ramipril, amlodipine, bisoprolol", "What does 蜜蜂 mean?", "wich phone do i hav", "My son is Dev."]
)
def test_english_with_odd_words_is_still_english(text):
    assert not is_foreign(text, {"i", "take", "phone", "do"})
