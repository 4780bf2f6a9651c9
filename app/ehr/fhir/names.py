"""The canonical names of what psacast defines. They identify, and need not resolve."""

BASE = "https://psacast.example/fhir"
OPERATION_ID = "RiskAssessment-predict"
OPERATION = f"{BASE}/OperationDefinition/{OPERATION_ID}"
NOTICES = f"{BASE}/CodeSystem/notice"
MODELS = f"{BASE}/CodeSystem/model"
EXTENSIONS = f"{BASE}/StructureDefinition"
