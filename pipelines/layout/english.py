"""Enough of English to tell most compounds from words that are broken at a line's end."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These open a compound, whatever word follows.
FIRST = _words(
    "well self half ill quasi cross all non ex anti semi multi pseudo vice twenty thirty forty fifty sixty seventy "
    "eighty ninety one two three four five six seven eight nine ten first second third fourth fifth long short high "
    "low full part large small medium fast slow best better worst higher lower longer shorter near open real single "
    "double old new good hard much little year month week hour world right left next same top deep wide great"
)
# These close one, whatever word goes before.
LAST = _words(
    "based related owned known term year month day week hour scale level specific free wide like type led driven "
    "oriented friendly aged sized shaped making made term looking called run held owned old born bound built "
    "dependent intensive effective efficient sensitive resistant dimensional class grade range party income cost risk "
    "quality speed rate style wheel point page mile foot inch up off out in on by to of than third thirds quarter "
    "half century fold general elect backed funded controlled defined adjusted weighted paid sharing "
    "solving growing bearing lived established"
)
COMPASS = _words("north south east west")
# After these, or before them, a word is written solid.
PREFIXES = _words(
    "ab ad be com con de dis em en im in mis per pre pro re sub un up out over under inter intra trans super counter "
    "with there where here fore any some every no through for off on down back"
)
ENDINGS = _words(
    "able age ages al ally ance ances ant ary ate ated ates ation ations dom ed en ence ened ening ent er ern ers es "
    "est ful fully hood ial ian ible ic ical ied ier ies ify ing ings ion ions ish ism ist ists ity ive ize ized less "
    "ling lings ly ment ments most ness or ors ous ship ships sion sions some teen teenth th ties tion tions tive ty "
    "ure ward wards way ways wise ple ples ply plied plier plication tude ties cial cially ner ners ted ter ters ting "
    "cept cepts ample amples pected perience ists tent tended tra cess pense penses change port press plain act"
)
SOLID = _words(
    "highlight highlights highlighted highland highlands lowland lowlands shortfall shortfalls shortcoming shorthand "
    "shortcomings shortcut goodwill hardware hardwood worldwide nationwide widespread newspaper newspapers newborn "
    "longitude longitudinal longevity oneself weekend weekends weekday weekdays yearbook today holiday birthday "
    "yesterday everyday monday tuesday wednesday thursday friday saturday sunday prototype phenotype genotype "
    "stereotype corporate separate moderate operate generate accurate incorporate illustrate demonstrate integrate "
    "concentrate elaborate deliberate accelerate threshold household standpoint viewpoint appoint lifestyle "
    "multiply multiple multimedia multinational antibody antibodies antibiotic antibiotics anticipate anticipated "
    "antigen antique seminar seminary semiconductor partner partners partnership tenant tenants tendency tender "
    "tenure nonsense nonetheless realise realised realize realized reality topic topics topology illustrated "
    "illustration allow allowed allows alliance allocate allocated allocation login plugin setup startup backup "
    "layout payout workout checkout layoff payoff manifold scaffold "
    "shareholder shareholders stockholder stockholders bondholder bondholders landlord landmark benchmark framework "
    "frameworks network networks workforce workplace workshop workflow marketplace database databases dataset "
    "datasets baseline baselines deadline guideline guidelines headline headquarters pipeline pipelines airline "
    "airlines railroad software website websites trademark trademarks lifetime timeline healthcare textbook "
    "notebook handbook bookkeeping footnote keyword keywords password classroom bedroom greenhouse courthouse "
    "farmhouse lighthouse warehouse groundwater wastewater rainfall sunlight daylight masterpiece payroll taxpayer "
    "taxpayers homeowner homeowners landowner landowners smartphone smartphones breakthrough broadcast broadband "
    "viewpoint worksheet spreadsheet countryside hillside riverside mainland farmland farmyard churchyard "
    "handwritten handwriting straightforward earthquake "
    "feedback coordinate coordinated coordination"
)
PARTICLES = _words("up off out in on by to of led run old")  # Also the ends of many words: tit-led, mar-g-in.
# Two of these make a compound more often than they make one word.
COMMON = _words(
    "account acid acre action agent air animal answer apple area arm art asset award back bad balance ball band "
    "bank bar base battle beam bear bed bell bill bird black block blood blue board boat body bond bone book border "
    "bottom box brain brand break brick bridge bright broad brown budget build burn business buy cable call capital "
    "carbon card care carry case cash cast cell center centre chain change charge check chief child church city "
    "claim clay clean clear client climate clock close cloud coal coast coat code cold color colour common "
    "community company computer consumer contract control cool copper copy core corn country county court cover "
    "credit crop current custom customer cut cycle dark data date dead deal death debt decision demand depth design "
    "detail dollar domain door draw dress drive drug dry duty early earn earth eat edge employee end energy engine "
    "entry equity event evidence exchange eye face fact fair fall family far farm feature fee feed field fight "
    "figure file fill film find fine finish fire fish fit fix flat flood floor flow fly follow food force forest "
    "form forward frame fresh friend front fruit fuel fund game garden gas gate give glass goal gold government "
    "grain grant grass gray green grey ground group grow growth guide hair hand head health heart heat heavy help "
    "hill hold home horse hot house human ice image industry interest iron issue job keep key kind knowledge labor "
    "labour land language last late law layer lead leaf learn lease letter life light limit line link list live "
    "load loan local lock look loss love machine mail main make man manage map mark market mass master meal mean "
    "measure meet member metal middle milk mill mind minute model money moon morning mother motor mountain move "
    "name nation natural need net network night noise note number ocean office oil operate order pack paint pair "
    "paper pass pay peace peer people performance period person phase phone piece pipe place plain plan plant plate "
    "play policy poor post pound power present pressure price print private problem process produce product profit "
    "program project proof property public purpose question quick race rail rain rank raw read ready reason record "
    "red rent report research rest return revenue rich ring rise river road rock roll roof room root rough round "
    "rule safe sale salt sand save school science sea search season seat sector security seed sell send sense "
    "series service set shape share sharp sheet shell shop shore shot show side sign silver site size skill skin "
    "sky slow smart snow social soft soil sound source space special spring square stage stand standard star start "
    "state station steam steel step stock stone store storm story stream street strong study subject sugar summer "
    "sun supply support surface system table tail take talk task tax teach team test text thick thin think tide "
    "tight time title tool town track trade train tree trial true trust tune turn unit use user value view voice "
    "wage walk wall war warm wash waste watch water wave wear weather web weight wet wheat white whole wild win "
    "wind window wine winter wire wood word work worth write written yard yellow young zero zone"
)
