# What will the euro area's makers of electrical equipment sell in each of the next twelve months?
#
# Data: Eurostat's monthly index of their turnover, 1995 to 2016. Public domain; taken from
# statsmodels.
data:
  source: data/turnover.csv
target: turnover
split: {by: time, column: month}
forecast: {steps: 12}
score: {output: forecast.csv}
