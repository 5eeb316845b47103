seed: 7
data: {simulate: {n: 30}}
sampling: {iterations: 200, burn_in: 50, chains: 2}
fits: [gibbs, laplace]
figures: {dpi: 50}
