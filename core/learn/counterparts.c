#include "core/learn/counterparts.h"

#include "core/base/text/text.h"

#define BY_SEARCH(estimator, parameter)                                                                      \
    "Use " estimator " in a search over " parameter ": POST /v1/analyses with \"kind\": \"search\"."
#define BOOSTING_NAMES                                                                                       \
    ", where n_estimators is max_iter, num_leaves is max_leaf_nodes and reg_lambda is l2_regularization."
#define NOT_SUPERVISED "fitd does supervised learning only, so it has no "

static const struct {
    const char *names; /* with spaces between */
    const char *advice;
} counterparts[] = {
    {"XGBClassifier LGBMClassifier CatBoostClassifier GradientBoostingClassifier",
     "Use HistGradientBoostingClassifier" BOOSTING_NAMES},
    {"XGBRegressor LGBMRegressor CatBoostRegressor GradientBoostingRegressor",
     "Use HistGradientBoostingRegressor" BOOSTING_NAMES},
    {"XGBoost LightGBM CatBoost XGBModel LGBMModel Booster",
     "Use HistGradientBoostingClassifier or HistGradientBoostingRegressor" BOOSTING_NAMES},
    {"XGBRanker LGBMRanker CatBoostRanker",
     "Use HistGradientBoostingRegressor on the relevance, with the query as the split's \"group\"."},
    {"XGBRFClassifier", "Use RandomForestClassifier."},
    {"XGBRFRegressor", "Use RandomForestRegressor."},
    {"ExtraTreeClassifier", "Use DecisionTreeClassifier with \"splitter\": \"random\"."},
    {"ExtraTreeRegressor", "Use DecisionTreeRegressor with \"splitter\": \"random\"."},

    {"LassoCV LassoLarsCV LassoLarsIC LarsCV OrthogonalMatchingPursuitCV", BY_SEARCH("Lasso", "alpha")},
    {"RidgeCV BayesianRidge", BY_SEARCH("Ridge", "alpha")},
    {"ElasticNetCV", BY_SEARCH("ElasticNet", "alpha and l1_ratio")},
    {"LogisticRegressionCV RidgeClassifierCV", BY_SEARCH("LogisticRegression", "C")},
    {"Lars LassoLars OrthogonalMatchingPursuit ARDRegression",
     "Use Lasso, which also gives sparse coefficients."},
    {"RidgeClassifier LinearDiscriminantAnalysis",
     "Use LogisticRegression, which also draws linear boundaries."},
    {"QuadraticDiscriminantAnalysis",
     "Use LogisticRegression after a PolynomialFeatures step, or GaussianNB."},
    {"HuberRegressor RANSACRegressor TheilSenRegressor",
     "Use QuantileRegressor, or SGDRegressor with \"loss\": \"huber\"; both resist outliers."},
    {"PassiveAggressiveClassifier", "Use SGDClassifier with \"learning_rate\": \"pa1\"."},
    {"PassiveAggressiveRegressor",
     "Use SGDRegressor with \"learning_rate\": \"pa1\" and \"loss\": \"epsilon_insensitive\"."},
    {"PLSRegression PLSCanonical PLSSVD CCA", "Use Ridge, or LinearRegression after a PCA step."},
    {"IsotonicRegression", "Use HistGradientBoostingRegressor with \"monotonic_cst\"."},
    {"LinearSVR",
     "Use SVR with \"kernel\": \"linear\", or SGDRegressor with \"loss\": \"epsilon_insensitive\"."},
    {"NuSVC", "Use SVC, where C takes the place of nu."},
    {"NuSVR", "Use SVR, where epsilon takes the place of nu."},
    {"KernelRidge GaussianProcessRegressor", "Use SVR, which has the same kernels."},
    {"GaussianProcessClassifier", "Use SVC with \"probability\": true."},
    {"ComplementNB", "Use MultinomialNB."},
    {"RadiusNeighborsClassifier NearestCentroid", "Use KNeighborsClassifier."},
    {"RadiusNeighborsRegressor", "Use KNeighborsRegressor."},
    {"DummyClassifier DummyRegressor", "Every model reports such a baseline, as metrics.guess."},

    {"OneVsRestClassifier OneVsOneClassifier OutputCodeClassifier",
     "Name the classifier itself: every one takes many classes."},
    {"MultiOutputClassifier MultiOutputRegressor ClassifierChain RegressorChain MultiTaskLasso "
     "MultiTaskLassoCV "
     "MultiTaskElasticNet MultiTaskElasticNetCV",
     "Train one model for each target."},
    {"GridSearchCV RandomizedSearchCV HalvingGridSearchCV HalvingRandomSearchCV",
     "Use a search: POST /v1/analyses with \"kind\": \"search\"."},
    {"TunedThresholdClassifierCV FixedThresholdClassifier", "Give the training request a \"threshold\"."},
    {"TransformedTargetRegressor", "Give the training request a \"target_transform\"."},
    {"Pipeline ColumnTransformer FeatureUnion",
     "List the preprocessing in \"steps\", each with its own \"columns\", and the model as \"estimator\"."},
    {"FrozenEstimator", "A stored model never changes; name it wherever a route takes a model."},
    {"LabelPropagation LabelSpreading SelfTrainingClassifier",
     "Use any classifier; rows without a target are left out."},

    {"CountVectorizer HashingVectorizer",
     "Use the TfidfVectorizer step; \"use_idf\": false and \"norm\": null give plain counts."},
    {"TfidfTransformer", "Use the TfidfVectorizer step on the text itself."},
    {"DictVectorizer FeatureHasher MultiLabelBinarizer",
     "Use the OneHotEncoder step, or TfidfVectorizer for a cell that lists several values."},
    {"LabelEncoder LabelBinarizer",
     "A target needs no encoding. For a feature, use the OrdinalEncoder step."},
    {"KBinsDiscretizer Binarizer", "Use the Cut step."},
    {"MaxAbsScaler Normalizer KernelCenterer", "Use the MinMaxScaler or StandardScaler step."},
    {"KNNImputer IterativeImputer",
     "Use the SimpleImputer step, or a tree model, which takes gaps as they are."},
    {"MissingIndicator", "Use the SimpleImputer step with \"add_indicator\": true."},
    {"FunctionTransformer",
     "Use the Log1p or PowerTransformer step, or compute the column before uploading."},
    {"SplineTransformer", "Use the PolynomialFeatures or Cut step."},
    {"SelectPercentile SelectFpr SelectFdr SelectFwe GenericUnivariateSelect VarianceThreshold "
     "SelectFromModel "
     "RFE RFECV SequentialFeatureSelector",
     "Use the SelectKBest step, or an L1 penalty such as Lasso's."},
    {"TruncatedSVD IncrementalPCA KernelPCA SparsePCA MiniBatchSparsePCA FactorAnalysis FastICA NMF "
     "MiniBatchNMF "
     "DictionaryLearning MiniBatchDictionaryLearning SparseCoder LatentDirichletAllocation "
     "FeatureAgglomeration "
     "GaussianRandomProjection SparseRandomProjection NeighborhoodComponentsAnalysis BernoulliRBM TSNE "
     "Isomap MDS "
     "ClassicalMDS LocallyLinearEmbedding SpectralEmbedding",
     "For fewer columns use the PCA step, or SelectKBest for a sparse column."},
    {"Nystroem RBFSampler AdditiveChi2Sampler SkewedChi2Sampler PolynomialCountSketch",
     "Use SVC or SVR, which apply the kernel themselves."},
    {"RandomTreesEmbedding", "Use ExtraTreesClassifier or ExtraTreesRegressor."},
    {"NearestNeighbors KNeighborsTransformer RadiusNeighborsTransformer",
     "Use KNeighborsClassifier or KNeighborsRegressor."},

    {"KMeans MiniBatchKMeans BisectingKMeans DBSCAN HDBSCAN OPTICS Birch MeanShift AffinityPropagation "
     "AgglomerativeClustering SpectralClustering SpectralBiclustering SpectralCoclustering GaussianMixture "
     "BayesianGaussianMixture",
     NOT_SUPERVISED "clustering."},
    {"IsolationForest LocalOutlierFactor OneClassSVM SGDOneClassSVM EllipticEnvelope",
     NOT_SUPERVISED "outlier detection. With labelled outliers, use a classifier with \"class_weight\"."},
    {"KernelDensity EmpiricalCovariance GraphicalLasso GraphicalLassoCV LedoitWolf MinCovDet OAS "
     "ShrunkCovariance",
     NOT_SUPERVISED
     "density or covariance estimates. GET /v1/datasets/{ref}/correlations gives correlations."},
    {"PatchExtractor", "fitd learns from tables; make an image's columns before uploading."},
};

const char *counterpart_advice(const char *name) {
    const char *last_dot = strrchr(name, '.'); /* as in xgboost.XGBClassifier */
    for (size_t i = 0; i < COUNT_OF(counterparts); i++) {
        span rest = span_of(counterparts[i].names), listed;
        while (span_split(&rest, ' ', &listed))
            if (text_same_name(span_excerpt(listed, (char[SPAN_EXCERPT_SIZE + 1]){0}),
                               last_dot ? last_dot + 1 : name))
                return counterparts[i].advice;
    }
    return NULL;
}
