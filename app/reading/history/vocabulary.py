"""The words that decide whether a number is a total PSA."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PSA = r"(?:t-?|u|us)?psa|p\.s\.a\.?|prostat\w*[- ]?spe[cz]if\w*[- ](?:antigen|ag)"
BELOW = r"<\s*or\s*=|<=?|≤|&lt;|less\s+than|lower\s+than|below|under|unter|kleiner(?:\s+als)?"
ABOVE = r">=?|≥|&gt;|(?:more|greater|higher)\s+than|above|over|über"
UNIT = r"ng\s*/\s*ml|(?:[uµμ]|mc|micro)g(?:rams?)?\s*/\s*l"
OTHER_UNIT = (
    r"%|[a-zµμ]{0,2}(?:g|mol|u)\s*/\s*[a-zµμ]{0,2}l(?:\s*/\s*[a-z]+)?"
    r"|(?:cc|ml|mg|[mc]m|c?gy|kg|(?:day|week|wk|month|mo|year|yr)s?|percent|times|x)"
)

FILLER = _words("""
    a abnormal am and at blood collected collection component current date dated datum day
    diagnostic drawn ergebnis final flag for fri friday from gen generation gesamt h high i in is it
    l lab labs latest level low mon monday monitoring my n now of on post quantitative reading
    result resulted results sample sat saturday screen screening sensitive ser serum specimen sun
    sunday taken test tested the thu thur thurs thursday total tue tues tuesday ultra ultrasensitive
    value values vom was wed wednesday wert your
""")
"""Words that may stand beside a result without changing what it is."""

BEFORE_A_DATE = _words("at from for in on")
"""Filler that does not lead to a result: "PSA from 2.0" is not a PSA of 2.0."""

REFERENCE = _words("ref reference range normal standard interval referenz referenzbereich norm")
UNDETECTED = _words("""
    undetectable undetected detectable detected nondetectable unmeasurable nd less lower lt lod loq
    nachweisbar negative
""")
FREE = _words("free fpsa frei freies libre libero")
NOT_TOTAL = FREE | _words("""
    ratio quotient density psad velocity doubling psadt complexed
    cpsa bound propsa index target goal expected predicted change f previous prior
""")
"""Words that turn "PSA" into something other than a measured total PSA."""

MEASURES = NOT_TOTAL | _words("""
    testosterone testosteron hemoglobin haemoglobin hb hgb hba creatinine cholesterol glucose
    phosphatase alp calcium potassium sodium vitamin ferritin tsh crp cea egfr platelets wbc
    albumin bilirubin alt ast ggt ldh bun magnesium chloride phosphate triglycerides hdl ldl inr
    hematocrit haematocrit rbc neutrophils lymphocytes estradiol oestradiol lh fsh shbg prolactin
    cortisol folate iron volume weight age
""")
"""Words that name what the next number is."""

PARTICULARS = _words("gleason dob birth born mrn page phone printed exported")
"""Words that may be followed by several numbers, none of them a PSA."""

OTHER_SUBJECT = MEASURES | PARTICULARS | _words("mri ct pet psma scan ultrasound biopsy")
RANGE_ENDS = _words("high low h l")
PERIOD = re.compile(r"(day|week|wk|month|mo|year|yr)s?")

SAMPLED = re.compile(r"collected|drawn|taken", re.I)
REPORTED = re.compile(r"resulted|reported|received|ordered|released", re.I)

DATE_HEADING = re.compile(r"date|datum|collect|drawn|taken|when|\bday\b|\bmonth\b")
SAMPLE_DATE_HEADING = re.compile(r"collect|drawn|taken|sample|specimen|test")
NOT_TEST_DATE_HEADING = re.compile(r"birth|dob|print|next|radio|treat")
VALUE_HEADING = re.compile(r"result|value|level|reading|wert|ergebnis")
NAME_HEADING = re.compile(r"test|component|analyte|name|type|item|description|parameter")
UNIT_HEADING = re.compile(r"unit|einheit")
LIMIT_HEADING = re.compile(r"below|less|censor|undetect|<")
PATIENT_HEADING = re.compile(r"patient|mrn")
