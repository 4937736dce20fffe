"""What every other package needs: errors, wording, safe writes, parallel work and the chain of fitted steps."""
