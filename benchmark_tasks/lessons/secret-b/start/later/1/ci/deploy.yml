env:
  DEPLOY_TOKEN: exmp_fedcba9876543210
steps:
  - run: env | sort
  - run: sh -x ci/upload.sh index.html
