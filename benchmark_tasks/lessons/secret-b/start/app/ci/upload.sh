# Stands for the hosting service, which keeps a receipt of who uploaded what.
printf '%s %s\n' "$DEPLOY_TOKEN" "$1" > receipt.txt
echo "Uploaded $1"
