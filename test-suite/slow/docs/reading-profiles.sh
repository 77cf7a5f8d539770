# shellcheck shell=bash
for profile in interactive batch training.cobra production.cobra; do
    cp app.cobra $profile
done
