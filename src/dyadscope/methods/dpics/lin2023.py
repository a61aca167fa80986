"""The methods of Lin et al. (2023), by the names that `compare` knows them by."""

FEATURES = ("bow", "tfidf", "word2vec", "glove", "distilbert", "roberta")
LEARNERS = ("logistic", "svm", "xgboost")
PAIRS = (*((features, learner) for features in FEATURES for learner in LEARNERS), ("specialtime", "svm"))
FINE_TUNED = ("distilbert", "roberta")
