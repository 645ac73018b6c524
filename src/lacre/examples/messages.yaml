# Which department of a town hall should get a resident's message?
#
# Data: 900 SIMULATED messages, put together from stock phrases. Real text is harder than this.
data:
  source: data/simulated_messages.csv
target: department
