# vote.yaml
data: {source: data/anes96.csv}   # an election survey of 944 voters
target: vote                      # the column to predict
positive: Dole
derive:                           # build a column, which the model will build again for new rows
  nearer_dole: "abs(selfLR - ClinLR) - abs(selfLR - DoleLR)"
features: {include: [age, educ, income, nearer_dole]}
ranking: {top: 0.25}              # select the likeliest quarter
models: [logistic]                # leave this out, and Lacre finds the model
---
data: {source: candidates.csv}
target: elected
id: [person, year]
entity: person
split: {by: time, column: year}
---
target: y
data:
  join:
    - {source: census.xlsx, by: [city], columns: [population]}
    - {source: polls.csv, by: {state: uf}, as_of: {vote_date: poll_date}}
---
target: y
recode:
  party: {PMDB: MDB, PR: PL, unknown: null}
---
target: y
derive:
  age: "date_sub('year', birth_date, vote_date)"
  spend_per_head: "spending / population"
  young: "case when age < 35 then 'yes' else 'no' end"
---
target: y
clean:
  where: "year >= 1998 and population > 0"
models:
  - logistic
  - {name: recent, learner: logistic, where: "year >= 2002"}
---
target: y
entity: e
split: {by: time, column: t}
features:
  history:
    wins: {sum: elected}
    since_last_win: {since: elected}
    party_record: {mean: elected, over: 1, per: party}
---
# voto.yaml
data: {source: data/anes96.csv}
target: vote
positive: Dole        # o evento que procuramos
derive:               # uma coluna nova: quanto a pessoa está mais perto de Dole que de Clinton
  perto_de_dole: "abs(selfLR - ClinLR) - abs(selfLR - DoleLR)"
features: {include: [age, educ, income, perto_de_dole]}
ranking: {top: 0.25}  # seleciona os 25% mais prováveis
models: [logistic]    # sem esta linha, o Lacre procura o melhor modelo
language: pt
---
# votes.yaml
data: {source: tse_prefeitos_1996.csv}
target: Votos Nominais
target_transform: log
metric: rmsle
features:
  include: [UF, Município, Partido]
models: [ridge]
---
# coups.yaml
data: {source: ptcoups.csv}
target: pt_attempt
forecast: {within: 3}
id: [gwcode, year]
entity: gwcode
split: {by: time, column: year, test_from: 1990, validation_from: 2005}
features:
  include: [coups_last5, peace_years]
  history:
    coups_last5: {sum: pt_attempt, over: 5}
    peace_years: {since: pt_attempt}
models: [logistic]
refit: all
score: {output: three_years.csv}
---
# watch_list.yaml
data: {source: ptcoups.csv}
target: pt_attempt
forecast: {ahead: 1}
id: [gwcode, year]
entity: gwcode
split: {by: time, column: year, test_from: 1990, validation_from: 2005}
features:
  include: [coups_last5, coups_ever, peace_years]
  history:
    coups_last5: {sum: pt_attempt, over: 5}
    coups_ever: {sum: pt_attempt}
    peace_years: {since: pt_attempt}
ranking: {top: 10, per: year}
metric: roc_auc
models: [logistic]
refit: all
score: {output: watch_list.csv, reasons: 2}
---
target: y
data:
  source: candidates_*.csv
  missing: ["#NULO#"]
---
target: y
data:
  source: survey.sav
  missing: {trust: [8, 9], party: ["Don't know"]}
---
target: y
data:
  source: {connection: warehouse, sql: "select * from candidates"}
---
target: y
ranking: {top: 70, per: [state, year]}
---
target: y
metric: precision_at_top
gate: {at_least: {recall_at_top: 0.5}}
---
target: y
score: {carry: [name, party], reasons: 3}
---
target: y
learning_curve: true
---
# deputies.yaml
data:
  source: consulta_cand_*_SP.csv
  missing: ["#NULO#", "#NULO"]
recode:
  SG_PARTIDO:
    PMDB: MDB
    PR: PL
    PRB: REPUBLICANOS
    PPS: CIDADANIA
    PTN: PODE
    PEN: PATRIOTA
    PT do B: AVANTE
    PSDC: DC
    PTC: AGIR
    SD: SOLIDARIEDADE
    DEM: UNIÃO
    PSL: UNIÃO
derive:
  elected: "DS_SIT_TOT_TURNO like 'ELEITO%'"
  age: "date_sub('year', DT_NASCIMENTO, DT_ELEICAO)"
  seats: "case DS_CARGO when 'DEPUTADO FEDERAL' then 70 when 'DEPUTADO ESTADUAL' then 94 else 0 end"
clean:
  where: "DS_CARGO in ('DEPUTADO FEDERAL', 'DEPUTADO ESTADUAL')"
target: elected
id: [ANO_ELEICAO, SQ_CANDIDATO]
entity: NR_CPF_CANDIDATO
split: {by: time, column: ANO_ELEICAO, test_from: 2018, validation_from: 2022}
features:
  include: [age, DS_CARGO, SG_PARTIDO, DS_GENERO, DS_GRAU_INSTRUCAO, DS_COR_RACA, DS_OCUPACAO]
  history:
    party_record: {mean: elected, over: 1, per: SG_PARTIDO}
    won_last_time: {max: elected, over: 1}
ranking: {top: seats, per: [ANO_ELEICAO, DS_CARGO]}
models: [logistic]
---
# next_year.yaml
data: {source: ptcoups.csv}
target: pt_attempt
forecast: {ahead: 1}
id: [gwcode, year]
entity: gwcode
split: {by: time, column: year, test_from: 1990, validation_from: 2005}
features:
  include: [years_since_last_pt_attempt, pt_attempt_num10yrs]
  lags: {pt_attempt: [1]}
models: [logistic]
backtest: {from: 2010}
refit: all
score: {output: forecast.csv}
---
data: {source: candidates.csv}
target: elected
---
target: y
models:
  - logistic
  - {name: small_lda, learner: lda, features: [age, spending]}
  - {name: recent, learner: logistic, where: "year >= 2018"}
  - {learner: random_forest, params: {n_estimators: 500}}
---
target: y
models:
  - learner: elastic_net
    search:
      l1_ratio: {low: 0, high: 1}
      C: {low: 0.01, high: 100, log: true}
  - learner: knn
    search:
      n_neighbors: [5, 15, 45]
      features: [[age], [age, spending]]
---
target: y
models:
  - logistic
  - kernel
  - {learner: lightgbm, tune: true}
  - blend
  - {name: smooth_blend, learner: blend, members: [logistic, kernel]}
---
target: y
features: {select: auto}
---
target: y
features: {select: {max: 2}}
---
target: y
budget: 30
---
target: y
score:
  source: data/new.csv
  output: predictions/{date}.csv
  schedule: "@daily"
  carry: [country]
  reasons: 3
---
target: y
notify:
  url: tgram://BOT_TOKEN/CHAT_ID
  when: [failed, rejected, promoted, drift, decayed]   # the default
---
target: y
notify:
  connection: team_chat
---
# cars.yaml
data: {source: mtcars.csv}
formula: "mpg ~ . - model"
resample: {folds: 10, repeats: 5}
models:
  - {name: weight_and_power, learner: linear, features: [wt, hp]}
  - ridge
effects: "mpg ~ wt + hp"
language: en   # or pt
---
# coups.yaml
data: {source: coups_next_year.csv}
target: coup_attempt_next_year
id: [gwcode, year]
entity: gwcode
split: {by: time, column: year, test_from: 2000, validation_from: 2010}
metric: average_precision
threshold: {min_recall: 0.7}
---
# vote.yaml
data: {source: data/anes96.csv}
target: vote
positive: Dole
features: {include: [age, educ, income]}
ranking: {top: 0.25}
models: [logistic]
---
# vote.yaml
data: {source: data/anes96.csv}
target: vote
positive: Dole
derive:
  nearer_dole: "abs(selfLR - ClinLR) - abs(selfLR - DoleLR)"
features: {include: [age, educ, income, nearer_dole]}
ranking: {top: 0.25}
models: [logistic]
