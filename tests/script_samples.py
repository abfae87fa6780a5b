"""A few sentences about a harbour in each of many scripts."""

ENGLISH = (
    "The harbour master kept a ledger of every ship that came to port, with her cargo and her captain. Most brought "
    "timber from the north, and some carried salt or wool. In the winter the storms closed the passage for several "
    "weeks, so the sailors stayed ashore and mended their sails. The first steamer passed the lighthouse last summer."
)
GERMAN = (
    "Der Hafenmeister führte ein großes Buch über alle Schiffe, die in den Hafen kamen, mit ihrer Ladung und ihrem "
    "Kapitän. Die meisten brachten Holz aus dem Norden, und manche hatten Salz oder Wolle an Bord. Im Winter schlossen "
    "die Stürme die Straße für mehrere Wochen, und die Matrosen blieben an Land, um ihre Segel zu flicken."
)
LATIN = (
    "Magister portus omnes naves quae in portum veniebant in libro suo describebat, cum mercibus et nominibus "
    "magistrorum. Plurimae ex septentrione lignum portabant, aliae salem vel lanam. Hieme tempestates iter multos "
    "dies claudebant, itaque nautae in terra manserunt et vela sua sarserunt. Postea senatus novas leges constituit."
)

# By language: the script, and the text.
SAMPLES = {
    "ru": (
        "Cyrl",
        "Начальник порта вёл толстую книгу, куда записывал каждый корабль, его груз и имя его капитана. С севера чаще "
        "всего возили лес, а иногда соль или шерсть. Зимой бури закрывали пролив на несколько недель, и моряки "
        "оставались на берегу и чинили паруса.",
    ),
    "uk": (
        "Cyrl",
        "Начальник порту вів товсту книгу, куди записував кожен корабель, його вантаж та ім'я капітана. З півночі "
        "найчастіше везли ліс, а іноді сіль або вовну. Узимку бурі закривали протоку на кілька тижнів, і моряки "
        "залишалися на березі та лагодили свої вітрила.",
    ),
    "el": (
        "Grek",
        "Ο λιμενάρχης κρατούσε ένα βιβλίο για κάθε πλοίο που έφτανε στο λιμάνι, με το φορτίο και τον καπετάνιο του. Τα "
        "περισσότερα έφερναν ξυλεία από τον βορρά, και μερικά αλάτι ή μαλλί. Τον χειμώνα οι καταιγίδες έκλειναν το "
        "πέρασμα για πολλές εβδομάδες.",
    ),
    "ar": (
        "Arab",
        "كان مدير الميناء يحفظ سجلا لكل سفينة تصل إلى الميناء مع حمولتها واسم قائدها وكانت معظم السفن تحمل الخشب من "
        "الشمال وبعضها يحمل الملح أو الصوف وفي الشتاء كانت العواصف تغلق الممر عدة أسابيع فيبقى البحارة على الشاطئ "
        "حتى يعود الربيع وتبدأ الرحلات من جديد",
    ),
    "fa": (
        "Arab",
        "رئیس بندر برای هر کشتی که به بندر می رسید دفتری داشت و نام ناخدا و بار آن را می نوشت بیشتر کشتی ها از شمال "
        "چوب می آوردند و برخی نمک یا پشم داشتند در زمستان طوفان راه را چند هفته می بست و ملوانان در ساحل می ماندند تا "
        "بهار برگردد و سفر دوباره آغاز شود",
    ),
    "he": (
        "Hebr",
        "מנהל הנמל ניהל ספר גדול ובו כל ספינה שהגיעה אל הנמל עם המטען שלה ושם רב החובל רוב הספינות הביאו עצים מן "
        "הצפון וכמה מהן הביאו מלח או צמר בחורף סגרו הסערות את המעבר למשך כמה שבועות והמלחים נשארו על החוף ותיקנו את "
        "המפרשים עד בוא האביב",
    ),
    "hi": (
        "Deva",
        "बंदरगाह का अधिकारी हर जहाज का नाम और उसका माल एक बड़ी किताब में लिखता था। अधिकतर जहाज उत्तर से लकड़ी लाते थे और "
        "कुछ नमक या ऊन लाते थे। सर्दियों में तूफान कई सप्ताह तक रास्ता बंद कर देते थे और नाविक किनारे पर रहकर अपने पाल "
        "ठीक करते थे।",
    ),
    "bn": (
        "Beng",
        "বন্দরের কর্তা প্রতিটি জাহাজের নাম এবং তার মালের হিসাব একটি বড় খাতায় লিখে রাখতেন। বেশির ভাগ জাহাজ উত্তর থেকে কাঠ "
        "নিয়ে আসত এবং কিছু জাহাজ লবণ আনত। শীতকালে ঝড়ের কারণে কয়েক সপ্তাহ পথ বন্ধ থাকত এবং নাবিকেরা তীরে থেকে যেত।",
    ),
    "ta": (
        "Taml",
        "துறைமுக அதிகாரி ஒவ்வொரு கப்பலின் பெயரையும் ஒரு பெரிய புத்தகத்தில் எழுதி வைத்தார். "
        "பெரும்பாலான கப்பல்கள் வடக்கில் இருந்து மரம் கொண்டு வந்தன. குளிர் காலத்தில் புயல் காரணமாக "
        "பல வாரங்கள் வழி மூடப்பட்டது.",
    ),
    "ko": (
        "Hang",
        "항구 관리인은 항구에 들어오는 모든 배의 이름과 화물을 큰 장부에 기록했다. 대부분의 배는"
        " 북쪽에서 목재를 가져왔고 어떤 배는 소금이나 양털을 싣고 왔다. 겨울에는 폭풍 때문에 "
        "여러 주 동안 뱃길이 막혔고 선원들은 육지에 머물렀다.",
    ),
    "th": (
        "Thai",
        "นายท่าเรือจดบันทึกชื่อเรือทุกลำ ที่เข้ามาในท่าเรือพร้อมกับสินค้า เรือส่วนใหญ่นำไม้มาจากทางเหนือ และบางลำนำเกลือมาขาย "
        "ในฤดูหนาวพายุทำให้เส้นทางปิด เป็นเวลาหลายสัปดาห์ ลูกเรือจึงต้องอยู่บนฝั่ง",
    ),
    "vi": (
        "Latn",
        "Người quản lý bến cảng ghi vào sổ tên của mỗi con tàu cùng với hàng hóa và thuyền trưởng. Phần lớn các tàu "
        "chở gỗ từ phương bắc, một số khác chở muối hoặc len. Vào mùa đông, những cơn bão đóng cửa eo biển trong nhiều "
        "tuần, nên các thủy thủ ở lại trên bờ.",
    ),
}
