replicates: 6
batch_size: 3
grid: {n: [30], censoring: [0.2, 0.5]}
sampling: {iterations: 600, burn_in: 100, chains: 2}
fits: [gibbs]
figures: {dpi: 50}
