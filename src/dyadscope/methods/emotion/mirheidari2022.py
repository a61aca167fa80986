"""The methods of Mirheidari et al. (2022), by the names that `compare` knows them by."""

LEARNERS = ("logistic", "svm", "forest", "neighbours")
VOICE = ("is09", "avec13", "is10", "is13", "compare16", "egemaps")
TEXT = ("tfidf", "tfidf-pun", "glove", "fasttext", "word2vec", "bert", "bert-pun", "roberta", "roberta-pun")
JOINED = tuple(f"is10+{text}" for text in TEXT if not text.startswith("bert"))
OURS = ("voice", "measures", "voice+measures")
CUTS = (4, 5)
REPEATS = 5
