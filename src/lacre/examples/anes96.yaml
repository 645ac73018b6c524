# Who meant to vote for Dole, and who for Clinton, in the 1996 US presidential election?
#
# Data: 944 respondents of the American National Election Studies, 1996 (electionstudies.org).
# Public domain; taken from statsmodels, with the vote's codes replaced by the candidates' names.
data:
  source: data/anes96.csv
target: vote
positive: Dole
features:
  trusted: [PID]  # party identification says much about the vote, but comes before it
slices: [educ]
gate:
  at_least: {roc_auc: 0.8}
