"""The codes and words by which things are recognised in a record."""

from app.ehr.record.elements import term

FINAL = frozenset({"final", "amended", "corrected"})
VOID = frozenset(
    {"entered-in-error", "cancelled", "not-done", "not-taken", "declined", "draft", "preparation"}
)
"""Statuses which say that something did not happen."""

TOTAL_PSA = term("loinc: 2857-1 35741-8 83112-3")
PSA_PANEL = term("loinc: 53764-7")
OTHER_PSA = term(
    "loinc: 10886-0 83113-1 19201-3 19203-9 12841-3 14120-0 72576-2 33667-7 15323-9 15324-7 "
    "15325-4 10508-0 34611-4"
)
"""Free or bound PSA, a ratio, a density, or PSA in tissue or urine."""
POSSIBLE_PSA = term(
    "2857-1 35741-8 83112-3 loinc: 19195-7 19197-3 100716-0 sct: 63476009 cpt: 84153",
    words=r"\b[tu]?psa\b|prostat(a|e|ic)[ -]?spe[cz]ifi",
)
"""The first three are total PSA's codes under an unknown system, or none."""
NOT_TOTAL = term(
    words=r"\bfree\b|\bfrei|ratio\b|quotient|densit|dichte|doubling|velocity|bound|complexed",
    unless=r"total (and|&|with|w/)|(and|&|\+) total|reflex",
)

GLEASON = term("loinc: 35266-6 sct: 372278000")
GRADE_GROUP = term("loinc: 94734-1 sct: 385377005 1812491000004107")
PRIMARY_PATTERN = term("loinc: 44641-9 sct: 384994009")
SECONDARY_PATTERN = term("loinc: 44642-7 sct: 384995005")
CLINICAL_T = term("loinc: 21905-5 sct: 399504009")
OTHER_T = term("loinc: 21899-0 sct: 384625004 78873005")
NODES_OR_METASTASES = term(
    "loinc: 21906-3 21907-1 21900-6 21901-4 "
    "sct: 399534004 399387003 371494008 371497001 277206009 277208005"
)
STAGE_GROUP = term("loinc: 21908-9 21902-2")
GRADES = (GLEASON, GRADE_GROUP, PRIMARY_PATTERN, SECONDARY_PATTERN)
STAGES = (CLINICAL_T, OTHER_T, NODES_OR_METASTASES, STAGE_GROUP)


def _table(text: str) -> dict[str, str]:
    return dict(pair.split("=") for pair in text.split())


GLEASON_VALUES = _table(
    "84556003=6 57403001=7 33013007=8 58925000=9 24514009=10 1279715000=3+3 1279714001=3+4 "
    "1279716004=4+3 1279717008=4+4 1279718003=3+5 1279719006=5+3 1279720000=4+5 1279721001=5+4 "
    "1279722008=5+5"
)
PATTERN_VALUES = _table("369770006=1 369771005=2 369772003=3 369773008=4 369774002=5")
T_VALUES = _table(
    "1228889001=T1 1228892002=T1 1228895000=T1 1228899006=T1 1228929004=T2 1228931008=T2 "
    "1228934000=T2 1228936003=T2 1228938002=T3 1228944003=T4"
)
N_AND_M_VALUES = _table(
    "1229966003=NX 1229945006=NX 1229967007=N0 1229947003=N0 1229973008=N1 1229951001=N1 "
    "1229901006=M0 1229903009=M1 1229904003=M1 1229907005=M1 1229910003=M1 1229916009=M1 "
    "1229917000=M1 1229920008=M1 1229923005=M1"
)

PROSTATE = term(
    "sct: 41216001 399068003 254900004 93974005 399490008 428262008 314994000 "
    "icd-10: C61* Z85.46 mii-cs-onko-strahlentherapie-zielgebiet: 5.4",
    words=r"prostat",
)
CANCER = term(
    "sct: 399068003 254900004 93974005 399490008 428262008 icd-10: C* Z85*",
    words=r"cancer|[ck]ar[cz]inom|malignan|bösartig|krebs|lymphoma|melanom|sar[ck]om",
    unless=r"family history|familienanamnese|screening",
)
SKIN_CANCER = term("icd-10: C44* Z85.828", words=r"basal cell|basaliom|squamous.*\bskin")
PELVIS = term("sct: 12921003", words=r"pelvi|becken|seminal ves|samenblase")
BONE = term(words=r"\bbone|spine|vertebr|\bribs?\b|femur|sacrum|knochen|wirbel")
_DENIED = (
    r"\b(no|non|not|without|keine?|ohne|nicht)[ -]"
    r"((evidence|signs?|of|any|known|distant|bone|nodal|hinweis|nachweis|auf|von) ){0,4}"
)
METASTASIS = term(
    "sct: 94222008 128462008 314994000 icd-10: C77* C78* C79*",
    words=r"metasta|secondary malignant|sekundäre bösartige|\bm(hs|cs|cr)pc\b",
    unless=_DENIED + r"(fern)?metasta|nonmetasta|family history|familienanamnese",
)
ADVANCED_STAGE = term(words=r"(\b|(?<=[0-4a-dx]))[cp]?[nm]1[a-c]?(\b|(?=[cp]?m))|stage (iv|4)")
RECURRENCE = term(
    words=r"recurren|relapse|rezidiv", unless=_DENIED + r"(recurren|relapse|rezidiv)|biochemi|psa"
)
LOCAL_RECURRENCE = term(words=r"local(ly)? (recurren|relapse)|lokalrezidiv")
CASTRATION_RESISTANCE = term(
    "icd-10: Z19.2", words=r"[ck]astrat\w+[ -]?resist|hormone[ -]refr|crpc"
)
PAST_RADIOTHERAPY = term("icd-10: Z92.3", words=r"(history of|status post).*(radiation|radiother)")

BRACHYTHERAPY = term(
    "sct: 169359004 394902000 1156708005 1156384006 438629002 384692006 cpt: 55875 77778 "
    "ops: 8-524* 8-525* mii-cs-onko-strahlentherapie-applikationsart: K* I*",
    words=r"brachyt|(?<!gold )seed[ -]?implant|radioactive seed",
)
RADIOTHERAPY = term(
    "sct: 1217123003 1222565005 33195004 1156506007 10611004 441799006 1156530009 108290001 "
    "1287742003 ops: 8-52 8-522* 8-523* 8-52a* "
    "cpt: 77373 77385 77386 77402 77407 77412 77520 77522 77523 77525",
    words=r"radiotherap|(radiation|proton|beam) (therap|treatment)|external[ -]beam|\birradiation"
    r"|strahlentherap|protonentherap|bestrahlung|\b(ebrt|imrt|vmat|sbrt|sabr|xrt)\b",
    unless=r"planning|planung|consult|simulation|education|placement|follow[ -]?up|nachsorge",
)
PROSTATE_BED = term(
    words=r"prostat\w* (bed|fossa)|prostataloge|(salvage|post-?operative)[ -](radi|strahlen)"
)
PALLIATIVE = term("sct: 363676003 mii-cs-onko-intention: P", words=r"palliativ")
PROSTATECTOMY = term(
    "sct: 90470006 26294005 cpt: 55810 55812 55815 55840 55842 55845 55866 ops: 5-604*",
    words=r"prostat(ovesi[ck]ul)?e[ck]tom|\b(ralp|rarp)\b",
    unless=r"transurethral",
)
ABSENT_ORGAN = term("icd-10: Z90.7*")
ABLATION = term("cpt: 55873 55880", words=r"\bhifu\b|focused ultrasound|[ck]ryo(abla|therap|surg)")
ORCHIECTOMY = term("cpt: 54520 ops: 5-622*", words=r"orchi(d)?e[ck]tom")

ADT = term(
    "sct: 707266006 icd-10: Z79.818 atc: L02AE* L02BB* L02BX* G03HA* "
    "rxnorm: 42375 50610 38782 475230 83008 1115257 1115447 1115454 1115457 1115462 1115467 "
    "1115472 1946519 1946521 310592 314008 545835 752884 752889 752894 752899 828749 828751 "
    "905053 905062 hcpcs: J1950 J1952 J3315 J9155 J9202 J9217 J9218",
    words=r"leupro|goserelin|triptorelin|histrelin|buserelin|degarelix|abarelix|relugolix"
    r"|lutamid|flutamid|abirateron|cyproteron|stilb[eo]+strol|lupron|eligard|camcevi|prostap\b"
    r"|trenantone|enantone|lucrin|zoladex|trelstar|decapeptyl|pamorelin|vantas|profact|firmagon"
    r"|orgovyx|casodex|nilandron|xtandi|erleada|nubeqa|zytiga|yonsa|akeega|androcur|\badt\b"
    r"|androgen[ -]?(depriv|entzug|block|suppress)|anti-?androgen|hormon(e |al )?therap"
    r"|hormonentzug|\b(lhrh|gnrh)\b",
    unless=r"(thyroid|growth) hormone therap",
)
FOR_ADVANCED_CANCER = term(
    words=r"docetaxel|cabazitaxel|taxotere|jevtana|vipivotide|pluvicto|radium|xofigo|sipuleucel"
)
INHIBITOR = term(
    "atc: G04CB* G04CA51 G04CA52 D11AX10 rxnorm: 25025 228790",
    words=r"finasterid|dutasterid|proscar|propecia|avodart|jalyn|duodart|combodart|entadfi",
)
