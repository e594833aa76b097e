from workbench.replay.run import replay_script as replay_script
