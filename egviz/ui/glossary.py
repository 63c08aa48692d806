"""One definition for each term and symbol, for `help=` and for `widgets.term`."""

GLOSSARY = {
    "essential graph": (
        "The union of all DAGs that imply the same independences. An arrow points the same way in all of "
        "them; a line points one way in some and the other way in others. Also called a CPDAG."
    ),
    "chain component": (
        "A largest set of vertices that lines connect, written τ. Each is shaded in the picture."
    ),
    "semi-directed cycle": (
        "A cycle with at least one arrow that never goes against an arrow. Condition (i): a graph without"
        " one is a chain graph."
    ),
    "chordal": ("Every cycle of four or more lines has a chord, a line across it. Condition (ii)."),
    "flag": ("An arrow into a line, a → b – c, with a and c not adjacent. Condition (iii) forbids it."),
    "strongly protected": (
        "An arrow that cannot be reversed without making or breaking an immorality, or closing a cycle. "
        "Condition (iv) asks this of every arrow."
    ),
    "immorality": ("Two arrows that meet head to head, a → c ← b, with a and b not adjacent."),
    "clique": ("A largest set of vertices that are all adjacent to each other."),
    "separator": ("What a clique shares with the cliques before it in a perfect order."),
    "marginal likelihood": (
        "f(D | G): how probable the data D are under the graph G, averaged over its parameters. Higher is"
        " better. All logarithms are natural."
    ),
    "Bayes factor": (
        "The ratio of two models' marginal likelihoods: how many times better one predicted the data. Its"
        " natural logarithm is positive when the new model is favoured."
    ),
    "Kass and Raftery": (
        "Their names for the size of a log Bayes factor: under 1 is weak, 1 to 3 positive, 3 to 5 strong,"
        " and over 5 very strong."
    ),
    "f": (
        "f(a,b) is the marginal likelihood of the columns a and b alone, with no independence assumed: "
        "the paper's f_{a,b}(D_{a,b}). f(a | b) is f(a,b) / f(b)."
    ),
    "⫫": (
        "a ⫫ b | c says that a and b are independent given c: once c is known, a tells nothing more about b."
    ),
    "classical test": (
        "The likelihood ratio test of the independence. G² is twice the log likelihood ratio, df its "
        "degrees of freedom, and p the chance of a statistic this large if the independence holds. For "
        "measurements it is the test that a partial correlation is zero."
    ),
    "equivalent sample size": (
        "The weight of the prior, as a number of imaginary observations spread evenly over the cells. The"
        " paper uses 1; the slides call it α."
    ),
    "δ": (
        "The shape of the Wishart prior on the precision matrix. It must exceed 2; larger values weigh "
        "the prior more."
    ),
    "penalty per edge": (
        "The model prior: each edge lowers the log prior by this much. 0 makes all graphs equally likely."
        " It steers searches and leaves Bayes factors unchanged."
    ),
    "inclusion probability": (
        "The posterior probability that a variable is among the predictors: the summed probability of all "
        "the regressions that hold it. It is evidence of association, not of cause."
    ),
    "AUC": (
        "The area under the ROC curve: the chance that a random row with this level gets a higher predicted "
        "probability than a random row without it. Guessing scores 0.5. After ± comes its standard error."
    ),
    "inclusion boundary": ("The models that have exactly one independence statement more or one fewer."),
    "generator": (
        "A largest term of a log-linear model. The model holds every subset of it too, so [ABC] brings "
        "[AB], [AC], [BC] and the main effects."
    ),
    "hierarchical model": (
        "A log-linear model that holds the subsets of each of its terms. [AB][BC][AC] is hierarchical but "
        "not graphical: it lacks [ABC]."
    ),
    "graphical model": (
        "A log-linear model whose generators are the cliques of its graph, so that it says nothing but "
        "conditional independences."
    ),
    "decomposable model": (
        "A graphical model whose graph is chordal. Its fit and its marginal likelihood have closed forms."
    ),
    "Markov blanket": (
        "The variables that shield one variable from all the others: once they are known, the rest tell "
        "nothing more about it."
    ),
    "prime component": (
        "A largest part of a model that no complete separator splits further. Each is fitted on its own "
        "variables alone."
    ),
    "I": (
        "The normalising constant of the generalised hyper Dirichlet distribution. s is the prior's "
        "imaginary table, of total α, and y is the table of n observed counts."
    ),
    "θ": (
        "The log-linear parameters: a cell's log probability is the sum of the θ of its terms. Each "
        "variable's first level is the baseline, where θ is 0."
    ),
    "plain Laplace": (
        "Laplace's approximation replaces a density by the normal curve at its mode. It is poor for a weak "
        "prior, and there favours large models."
    ),
    "corrected Laplace": (
        "Laplace's approximation plus its known error on each term's saturated margin. It is quick enough "
        "to search with, and exact for decomposable models."
    ),
    "bridge sampling": (
        "A Monte Carlo estimate of a normalising constant, from draws of the distribution and of a known "
        "one that overlaps it. Where they overlap too little, a path of distributions joins them."
    ),
    "Bayesian IPF": (
        "A Gibbs sampler that works like iterative proportional fitting, but matches each generator's "
        "margin to a random Dirichlet draw instead of to the counts."
    ),
    "credible interval": (
        "The range that holds the parameter with this posterior probability, leaving equal tails on both "
        "sides."
    ),
    "G²": (
        "The deviance: twice the log likelihood ratio of the saturated model to this one. A model that fits "
        "has a G² near its degrees of freedom (df)."
    ),
    "Pearson residual": (
        "(observed − fitted) / √fitted. Where fitted counts are not small, about 1 in 20 or fewer lie "
        "beyond ±2 under a model that fits."
    ),
    "M(c)": ("Occam's window: the models that are at least c times as probable as the best one."),
    "term inclusion": ("The posterior probability of the models that hold the term."),
    "DAG": (
        "A directed acyclic graph: arrows only, and no cycle. Each variable depends on those before it only "
        "through its parents. The paper writes ADG."
    ),
    "Markov equivalent": (
        "Two DAGs that imply exactly the same conditional independences, and so fit any data equally well."
    ),
    "skeleton": ("Which pairs of vertices are joined, whatever the direction."),
    "collider": ("A vertex at which two arrows of a path meet head to head, → v ←."),
    "arrow bundle": (
        "An arrow from one vertex to every vertex of a chain component. An essential graph has all of them "
        "or none, since anything less makes a flag."
    ),
    "Perlman's moves": (
        "Section 6's eight edits, Aα to Cβ. Each adds or removes a line, an arrow bundle or two bundles, "
        "and redirects nothing."
    ),
    "neighbourhood": (
        "The graphs one step away. By inclusion, they have one independence statement more or one fewer. By "
        "Perlman's moves, they differ by a line or by arrow bundles, with nothing redirected."
    ),
    "posterior probability": (
        "p(G | D): a model's marginal likelihood times its prior probability, as a share of the total over "
        "all models."
    ),
    "local optimum": (
        "A model that none of its neighbours beats. Greedy search stops at the first it meets."
    ),
    "gain": (
        "The neighbour's log score minus the present model's: the log Bayes factor plus the log prior odds."
    ),
    "partial correlation": (
        "The correlation of two variables once all the others are held fixed. It is zero exactly where a "
        "Gaussian graph has no edge."
    ),
    "precision matrix": (
        "K, the inverse of the covariance matrix. The partial correlation of a and b is −K(a,b) divided by "
        "the root of K(a,a) K(b,b)."
    ),
    "G-Wishart": (
        "The conjugate prior for a precision matrix that is zero where the graph G has no edge. With shape δ "
        "and scale D, its density is proportional to det(K)^((δ−2)/2) exp(−tr(KD)/2)."
    ),
    "G-Wishart constant": (
        "The integral of the G-Wishart's unnormalised density, a function of the shape δ and the scale "
        "matrix. The prior's scale is the identity matrix I."
    ),
    "U": "The standardised data's sums of squares and products about the mean: n − 1 times the correlations.",
    "SIN": (
        "Drton and Perlman's method: test every partial correlation at once, and keep the edges that are "
        "significant. The number is the chance of any false edge."
    ),
    "Kullback-Leibler loss": (
        "tr(K̂Σ) − log det(K̂Σ) − p, for an estimated precision matrix K̂ and the true covariances Σ of p "
        "variables. It is 0 for a perfect estimate."
    ),
    "MOSS": (
        "Mode oriented stochastic search. It explores a list of the models within a factor c′ of the best "
        "so far, until none is left."
    ),
    "SSS": (
        "Shotgun stochastic search. It scores every neighbour, then moves to one drawn in proportion to its "
        "posterior."
    ),
    "MC³": (
        "Markov chain Monte Carlo model composition: a random walk that in the long run visits each model "
        "in proportion to its posterior."
    ),
    "IPF": (
        "Iterative proportional fitting. It finds a log-linear model's fitted table by rescaling to each "
        "generator's observed margin in turn."
    ),
}
